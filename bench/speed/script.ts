import { setImmediate as turn } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import * as z from "zod";
import { LLMConfig } from "../../core/config.js";
import { ScriptAgent } from "../../core/script/agent.js";
import { ScriptState } from "../../core/script/state.js";
import { say, startScriptedServer } from "../scripted-server.js";
import { inScratch, median } from "./measure.js";

// ScriptAgent's own cost, with logs, against a scripted server in the same process. No model is involved.

const STEPS = 200;
const ROWS = 100_000;
const TASKS = 1000;

setFlagsFromString("--expose-gc");
const collect = runInNewContext("gc") as () => void;
let write = (_: number): string => "";
let arrivals: number[] = [];
const server = await startScriptedServer({
  window: 1_000_000,
  forget: true,
  replies: () => say(`\`\`\`ts\n${write(arrivals.push(performance.now()))}\n\`\`\``),
});

function script(code: (request: number) => string): void {
  [write, arrivals] = [code, []];
}

async function timed(times: number, act: () => unknown): Promise<number> {
  const samples: number[] = [];
  while (samples.length < times) {
    const started = performance.now();
    await act();
    samples.push(performance.now() - started);
  }
  return median(samples);
}

async function step(config: LLMConfig): Promise<string> {
  script((n) => (n < STEPS ? `const v${n}: number[] = [${n}, 2].map((x) => x * 2);\nconsole.log(v${n});` : "done(0)"));
  await new ScriptAgent(config).task({ description: "Count", output: z.number(), maxSteps: STEPS })();
  return `${median(arrivals.slice(1).map((at, index) => at - (arrivals[index] ?? 0))).toFixed(1)} ms`;
}

async function rows(config: LLMConfig): Promise<string> {
  script(() => "done(input)");
  const table = z.array(z.object({ id: z.number(), name: z.string(), price: z.number(), sold: z.boolean() }));
  const data = Array.from({ length: ROWS }, (_, id) => ({ id, name: `item ${id}`, price: id / 4, sold: id % 3 === 0 }));
  const echo = new ScriptAgent(config).task({ description: "Return the rows", input: table, output: table });
  return `${Math.round(await timed(5, () => echo(data)))} ms`;
}

async function call(config: LLMConfig): Promise<string> {
  script(() => "done((a: number, b: number) => a - b)");
  const output = z.function({ input: [z.number(), z.number()], output: z.number() });
  const compare = await new ScriptAgent(config).task({ description: "Compare", output })();
  return `${Math.round(1000 * (await timed(5000, () => compare(1, 2))))} µs`;
}

async function memory(config: LLMConfig, state?: ScriptState): Promise<string> {
  script((n) => `const list = Array.from({ length: 1000 }, (_, i) => i + input);\ndone(() => list.length + ${n})`);
  const output = z.function({ input: [], output: z.number() });
  const task = new ScriptAgent(config, { state }).task({ description: "Make it", input: z.number(), output });
  const readings: string[] = [];
  let ms = 0;
  for (let part = 0; part < 4; part++) {
    ms = await timed(TASKS / 4, async () => (await task(part))());
    for (let round = 0; round < 3; round++) await turn(collect());
    const { rss, heapUsed } = process.memoryUsage();
    readings.push(`${Math.round(rss / 2 ** 20)} (${Math.round(heapUsed / 2 ** 20)})`);
  }
  return `${readings.join(", ")}; ${ms.toFixed(1)} ms a task`;
}

await inScratch(async (log_dir) => {
  const config = LLMConfig.load({ base_url: server.url, log_dir });
  const resident = `resident (heap) MB after each ${TASKS / 4} tasks`;
  console.log(`a step, from request to request: ${await step(config)}`);
  console.log(`a call of a returned function: ${await call(config)}`);
  console.log(`${resident}: ${await memory(config)}`);
  console.log(`the same with a state: ${await memory(config, new ScriptState())}`);
  console.log(`${ROWS} rows in and out: ${await rows(config)}`);
});
await server.close();
