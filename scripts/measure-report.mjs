// Times `briefsmith report` on a long session that a scripted server drives through the real loop. Build first.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { build } from "esbuild";

const STEPS = Number(process.argv[2] ?? 1000);
const ROUNDS = 5;
const PRINT_PEAK = 'data:text/javascript,process.on("exit",()=>console.log(process.resourceUsage().maxRSS))';

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
const home = mkdtempSync(join(tmpdir(), "briefsmith-report-"));
process.env.BRIEFSMITH_HOME = home;
try {
  const session = await record();
  const output = join(home, "report.html");
  const command = ["--import", PRINT_PEAK, "dist/bin/briefsmith.js", "report", session, "--output", output];
  const rounds = Array.from({ length: ROUNDS }, () => {
    const started = performance.now();
    const printed = execFileSync(process.execPath, command, { encoding: "utf8", stdio: "pipe" });
    return { ms: performance.now() - started, kilobytes: Number(printed.trim().split("\n").at(-1)) };
  }).sort((a, b) => a.ms - b.ms);
  console.log({
    median_ms: Math.round(rounds[ROUNDS >> 1]?.ms ?? 0),
    peak_mb: Math.round(Math.max(...rounds.map(({ kilobytes }) => kilobytes)) / 1024),
    log_mb: statSync(join(session, "session.log.jsonl")).size / 1e6,
    report_mb: statSync(output).size / 1e6,
  });
} finally {
  rmSync(home, { recursive: true, force: true });
}

/** Writes a file of 30 lines and reads it back, in turn. @returns {Promise<string>} the session's folder */
async function record() {
  const outfile = join(home, "server.mjs");
  await build({ entryPoints: ["bench/scripted-server.ts"], outfile, format: "esm" });
  /** @type {typeof import("../bench/scripted-server.js")} */
  const { call, say, startScriptedServer } = await import(pathToFileURL(outfile).href);
  /** @type {typeof import("../index.js")} */
  const { CoderAgent, LLMConfig } = await import(pathToFileURL("dist/index.js").href);
  const server = await startScriptedServer({
    forget: true,
    replies(_, step) {
      if (step >= STEPS - 1) return say("Done.");
      const path = `module${step >> 1}.js`;
      const lines = Array.from({ length: 30 }, (_, line) => `export const f${line} = (x) => x * ${step} + ${line};\n`);
      return step % 2 ? call("read_file", { path }) : call("write_file", { path, content: lines.join("") });
    },
  });
  try {
    const config = LLMConfig.load({ base_url: server.url, workspace: join(home, "work"), max_steps: STEPS });
    const { session, usage } = await new CoderAgent(config).buildProject("Write the modules", { check: false });
    console.log({ steps: usage.steps, compactions: usage.compactions });
    return session;
  } finally {
    await server.close();
  }
}
