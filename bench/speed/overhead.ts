import { join } from "node:path";
import { pi } from "../peers/agents.js";
import { call, type ScriptedReply, say, startScriptedServer } from "../scripted-server.js";
import { COMMAND, fill, inScratch, median, sourceFile, timeNode } from "./measure.js";

// Briefsmith's overhead beside pi's, against a scripted server. The two take turns, so that both meet the same noise.

const WINDOW = 1_000_000;
const BRIEF = "Do the task";

interface Agent {
  tools: Record<"read" | "write" | "shell", string>;
  start(url: string, home: string): { args: string[]; env: Record<string, string> };
}

const AGENTS: Record<string, Agent> = {
  briefsmith: {
    tools: { read: "read_file", write: "write_file", shell: "run_shell" },
    start: (url, home) => ({
      args: [COMMAND, BRIEF, "-u", url, "-w", ".", "--max-steps", "999"],
      env: { BRIEFSMITH_HOME: home },
    }),
  },
  pi: { tools: { read: "read", write: "write", shell: "bash" }, start: (url, home) => pi(home, url, WINDOW, BRIEF) },
};

type Step = (tools: Agent["tools"], n: number) => ScriptedReply;
const read: Step = (tools, n) => call(tools.read, { path: `f${n}.js` });
const write: Step = (tools, n) => call(tools.write, { path: `new${n}.js`, content: sourceFile(n) });
const shell: Step = (tools, n) => call(tools.shell, { command: `echo ${n}` });

async function job(
  agent: Agent,
  steps: readonly Step[],
  files: number,
  root: string,
): Promise<Record<"start" | "step" | "megabytes", number>> {
  const arrivals: number[] = [];
  const server = await startScriptedServer({
    window: WINDOW,
    forget: true,
    replies: (_, n) => {
      arrivals.push(performance.now());
      return steps[n]?.(agent.tools, n) ?? say("Done.");
    },
  });
  const { args, env } = agent.start(server.url, join(root, "home"));
  const workspace = fill(join(root, `work-${performance.now()}`), files, (n) => `f${n}.js`);
  const { startedAt, ms, megabytes } = await timeNode(args, workspace, env).finally(() => server.close());
  const [first = Number.NaN] = arrivals;
  if (arrivals.length !== steps.length + 1)
    throw new Error(`Expected ${steps.length + 1} requests, got ${arrivals.length}.`);
  // Up to the exit, so that work put off until the end of a run is counted.
  return { start: first - startedAt, step: (startedAt + ms - first) / steps.length, megabytes };
}

const JOBS: [label: string, figure: "start" | "step" | "megabytes", steps: Step[], files: number, rounds: number][] = [
  ["start to first request, ms", "start", [read, write, shell], 1, 11],
  ["peak memory, 3-step job, MB", "megabytes", [read, write, shell], 1, 5],
  ["read step, ms (200 of 2 KB)", "step", Array(200).fill(read), 200, 5],
  ["write step, ms (200 of 2 KB)", "step", Array(200).fill(write), 1, 5],
  ["shell step, ms (100)", "step", Array(100).fill(shell), 1, 5],
];

console.log(`Node ${process.version}\n| | Briefsmith | pi | ratio |\n|---|---|---|---|`);
for (const [label, figure, steps, files, rounds] of JOBS) {
  const samples: Record<string, number[]> = { briefsmith: [], pi: [] };
  await inScratch(async (root) => {
    for (let round = 0; round < rounds; round++) {
      for (const [name, agent] of Object.entries(AGENTS))
        samples[name]?.push((await job(agent, steps, files, join(root, name)))[figure]);
    }
  });
  const [ours = 0, theirs = 0] = Object.values(samples).map(median);
  console.log(`| ${label} | ${ours.toFixed(1)} | ${theirs.toFixed(1)} | ${(ours / theirs).toFixed(2)} |`);
}
