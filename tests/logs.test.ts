import { appendFileSync, existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { applyDelta } from "../core/request-delta.js";
import { LLMConfig } from "../index.js";
import { call, done, readLines, setUp, start, write } from "./support/harness.js";

const json = (...path) => JSON.parse(readFileSync(join(...path), "utf8"));

/** Every array parses and matches its JSONL, every tool file parses, and no index is used twice. */
function expectSound(logDir) {
  const names = readdirSync(join(logDir, "sessions"));
  const aggregate = json(logDir, "agent.log.json");
  let events = 0;
  for (const name of names) {
    const folder = join(logDir, "sessions", name);
    const lines = readLines(folder);
    events += lines.length;
    expect(lines.map(({ seq }) => seq)).toEqual(lines.map((_, index) => index + 1));
    expect(JSON.stringify(json(folder, "session.log.json"))).toBe(JSON.stringify(lines));
    expect(JSON.stringify(aggregate.filter(({ session }) => session === Number(name.split("_")[1])))).toBe(
      JSON.stringify(lines),
    );
    const tools = readdirSync(join(folder, "tools")).map((file) => json(folder, "tools", file));
    expect(tools).toHaveLength(lines.filter(({ type }) => type.startsWith("tool_")).length);
  }
  expect(aggregate).toHaveLength(events);
  expect(new Set(names.map((name) => name.split("_")[1])).size).toBe(names.length);
  return names;
}

test("are laid out as documented, private, and hold what the listener heard", async () => {
  const lab = await setUp([write("a.txt", "a"), done, done]);
  const { session } = await lab.build();
  await lab.agent.followUp("Thanks", { onEvent: lab.onEvent });
  expect(basename(session)).toMatch(/^session_1_\d{4}-\d\d-\d\dT[\d-]+$/);
  expect(readdirSync(session, { recursive: true }).sort()).toEqual([
    "session.log.json",
    "session.log.jsonl",
    "tools",
    "tools/0001_write_file.input.json",
    "tools/0001_write_file.output.json",
  ]);
  expect(json(session, "tools/0001_write_file.input.json")).toEqual({ path: "a.txt", content: "a" });
  expect(readLines(session)).toMatchObject(
    JSON.parse(JSON.stringify(lab.events.filter(({ type }) => !/^(text|call_delta|progress)$/.test(type)))),
  );
  expect(readLines(session)[0]).toMatchObject({ type: "session_start", format: 2 });
  expectSound(lab.config.log_dir);
  const aggregate = join(lab.config.log_dir, "agent.log.json");
  expect(readFileSync(aggregate, "utf8")).toBe(`${JSON.stringify(json(aggregate), null, 2)}\n`);
  for (const path of [session, join(session, "session.log.jsonl"), aggregate])
    expect(statSync(path).mode & 0o077).toBe(0);
});

test("rebuild every request exactly, and grow linearly", async () => {
  const sizes = [];
  for (const steps of [20, 80]) {
    const replies = (_, index) => (index < steps ? write(`${index}.txt`, `file ${index} `.repeat(40)) : done);
    const lab = await setUp({ replies, window: steps === 20 ? 2048 : 100_000 }, { max_steps: 100 });
    const { session } = await lab.build();
    const rebuilt = { step: [], summary: [] };
    for (const { purpose, delta } of readLines(session).filter(({ type }) => type === "request")) {
      rebuilt[purpose].push(applyDelta(rebuilt[purpose].at(-1), delta));
    }
    expect(rebuilt).toEqual({ step: lab.server.requests, summary: lab.server.summaries });
    sizes.push(statSync(join(session, "session.log.jsonl")).size / steps);
  }
  expect(sizes[1]).toBeLessThan(sizes[0]);
});

test("16 runs at once share a log folder", async () => {
  const lab = await setUp(({ messages }) => (messages.length < 6 ? write(`${messages.length}`, "x") : done));
  const runs = Array.from({ length: 16 }, (_, n) =>
    lab.cli(["x", "-u", lab.server.url, "-w", join(lab.root, `w${n}`), "-q"]),
  );
  expect((await Promise.all(runs)).map(({ code, stderr }) => code + stderr)).toEqual(Array(16).fill("0"));
  expect(expectSound(lab.config.log_dir)).toHaveLength(16);
});

test("kill -9 at 40 random moments loses no event that was heard", { timeout: 240_000 }, async () => {
  const lab = await setUp({
    replies: ({ messages }) => (messages.length % 3 ? call("list_files", { path: `${messages.length}` }) : done),
    forget: true,
  });
  const program = join(lab.root, "runs.mjs");
  writeFileSync(
    program,
    `import { writeSync } from "node:fs";
     import { LLMConfig, ToolCallingAgent } from "${join(import.meta.dirname, "../dist/index.js")}";
     const agent = new ToolCallingAgent(LLMConfig.load({ base_url: "${lab.server.url}" }));
     const onEvent = ({ type, session, seq }) => writeSync(1, type + " " + session + " " + seq + "\\n");
     for (let runs = 0; runs < 200; runs++) await (runs % 2 ? agent.followUp("more", { onEvent }) : agent.run("go", { onEvent }));`,
  );
  const delays = fc.sample(fc.integer({ min: 0, max: 60 }), 40);
  const heard = [];
  const killer = async () => {
    for (let delay = delays.pop(); delay !== undefined; delay = delays.pop()) {
      const run = start([], { program });
      await vi.waitUntil(() => run.result.stdout.includes("model") || run.result.stderr, {
        timeout: 60_000,
        interval: 5,
      });
      await sleep(delay);
      run.child.kill("SIGKILL");
      const { stdout, stderr } = await run.exited;
      expect(stderr).toBe("");
      heard.push(
        ...stdout
          .trim()
          .split("\n")
          .map((line) => line.replace(/^\w+ /, "")),
      );
    }
  };
  await Promise.all([killer(), killer()]);
  LLMConfig.load();
  expectSound(lab.config.log_dir);
  const logged = new Set(json(lab.config.log_dir, "agent.log.json").map(({ session, seq }) => `${session} ${seq}`));
  expect(heard.filter((event) => !logged.has(event))).toEqual([]);
});

test("a torn last line is dropped, and a damaged aggregate is set aside", async () => {
  const lab = await setUp([{ raw: () => undefined }]);
  const run = start(["x", ...lab.flags]);
  await vi.waitUntil(() => lab.server.requests.length, 30_000);
  run.child.kill("SIGKILL");
  await run.exited;
  const { log_dir } = lab.config;
  appendFileSync(
    join(log_dir, "sessions", readdirSync(join(log_dir, "sessions"))[0], "session.log.jsonl"),
    '{"type":"rep',
  );
  writeFileSync(join(log_dir, "agent.log.json"), "[ { torn");
  LLMConfig.load();
  expectSound(log_dir);
  expect(
    existsSync(
      join(
        log_dir,
        readdirSync(log_dir).find((name) => name.includes("damaged")),
      ),
    ),
  ).toBe(true);
});
