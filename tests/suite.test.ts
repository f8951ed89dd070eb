import { join } from "node:path";
import { expect, test } from "vitest";
import { runBench, runSandboxed } from "../bench/runner.js";
import { jsonLines, loadTasks } from "../bench/tasks.js";
import { checkout, put, setUp } from "./support/harness.js";

const taskFile = join(checkout, "bench/suite/tasks.jsonl");
const tasks = loadTasks(taskFile);
const solutions = Object.fromEntries(
  jsonLines(join(checkout, "bench/suite/solutions.jsonl")).map(({ value }) => [value.id, value]),
);

test("every task has a right and a wrong solution", () => {
  const both = { right: expect.any(Object), wrong: expect.any(Object) };
  expect(solutions).toEqual(Object.fromEntries(tasks.map(({ id }) => [id, { id, ...both }])));
});

test.each([
  ["passes the right solution, as does the visible check", "right"],
  ["fails the wrong solution", "wrong"],
  ["fails the untouched workspace", "untouched"],
])("each checker %s", async (_, kind) => {
  const lab = await setUp();
  const solver = async (attempt) => {
    const { id, check } = attempt.task;
    put(attempt.config.workspace, solutions[id][kind] ?? {});
    if (kind === "right" && check) {
      const { exitCode, output } = await runSandboxed(check, 20, attempt);
      expect.soft(exitCode, `${id}: ${output}`).toBe(0);
    }
    return { status: "unverified" };
  };
  const config = { ...lab.config, projects_dir: join(lab.root, "projects") };
  const results = await runBench(config, taskFile, { output: join(lab.root, "results.jsonl"), concurrency: 2, solver });
  expect(results).toHaveLength(tasks.length);
  expect(results.filter(({ solved }) => solved !== (kind === "right"))).toEqual([]);
});
