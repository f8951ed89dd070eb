import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** How to start each peer. `PEERS` names the folder that `bench/peers/run.sh` installs them in. */

export function peersFolder(): string {
  const folder = process.env.PEERS;
  if (!folder) throw new Error("Set PEERS to the folder that holds the peers, or use bench/peers/run.sh.");
  return folder;
}

/** pi takes a fixed 4,096 tokens off its window, so it is told of a larger one. */
const PI_RESERVE = 4096;

/** Writes pi's settings into `folder`, and returns its arguments for Node and its environment. */
export function pi(
  folder: string,
  url: string,
  window: number,
  brief: string,
): { args: string[]; env: Record<string, string> } {
  const model = { id: "local", contextWindow: window + PI_RESERVE, maxTokens: Math.floor(window / 2) };
  const local = { baseUrl: url, api: "openai-completions", apiKey: "none", models: [model] };
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "models.json"), JSON.stringify({ providers: { local } }));
  return {
    args: [join(peersFolder(), "pi/node_modules/.bin/pi"), "--provider", "local", "--model", "local", "-p", brief],
    env: { PI_CODING_AGENT_DIR: folder, PI_OFFLINE: "1", PI_SKIP_VERSION_CHECK: "1", PI_TELEMETRY: "0" },
  };
}
