import { syntaxError } from "../../helpers/code/index.js";
import { someOf } from "../../helpers/words.js";
import { newFailures, testsIn } from "../check/comparison.js";
import { holdsNewTests, type Written, writtenFiles } from "../check/written.js";
import type { Intent } from "../events.js";
import type { Run, Thread } from "../history/thread.js";
import { type Feedback, runLoop } from "../loop.js";
import type { Ending } from "../outcome.js";
import type { CodingJob, Strategy } from "../project/job.js";
import { findTargets } from "../solve/context.js";
import { FirstTests } from "../solve/first-tests.js";
import { finished, resultOf, stage } from "../stage.js";
import { auto } from "./auto.js";
import { Lead } from "./lead.js";

const MOST_TRIES = 3;
const ASK =
  "Write only the tests for this task, not the code: test_NAME.py with unittest, or NAME.test.js with node:test. They must fail until the code exists.";

/** Tests from the brief first, seen to fail; then the code. */
export const selftest: Strategy = async (job, run) => {
  if (job.project.config.check !== undefined) {
    run.session.emit({
      type: "notice",
      kind: "hint",
      message: "The check is already settled, so no tests are written first.",
    });
    return auto(job, run);
  }
  if (job.isLed(run)) {
    // A new project gets its tests first as it is.
    const lead = new Lead(job, run);
    return lead.work({ change: (intent) => changeAfterTests(intent, lead) });
  }
  const tests = await stage(run, "tests", "Writing the tests", async () => resultOf(await writeTests(job, run)));
  if (tests.state !== "done") return { status: "failed", reason: tests.summary };
  const written = testsOf(job).map(({ change }) => change.path);
  const attachment = (thread: Thread): Promise<string> => job.attachment(thread, `${job.brief} ${written.join(" ")}`);
  const ending = await job.solve(run, {
    attachment: async (thread) =>
      `Make ${someOf(written)} pass, without changing the tests.\n\n${await attachment(thread)}`,
  });
  return ending.status === "verified"
    ? { ...ending, reason: `${ending.reason} The new tests are the model's own.` }
    : ending;
};

async function changeAfterTests(intent: Intent, lead: Lead): Promise<Ending> {
  const { assignment, thread } = lead;
  if (await lead.isMending()) return lead.change(intent);
  const agenda = await findTargets(assignment, intent, thread);
  const path = agenda?.turns[0]?.[0]?.path;
  const tests = path && (await FirstTests.for(path, assignment, thread));
  if (!agenda || !tests) {
    thread.notice("hint", "No test can be written first. For that, name the function, as in pad(text, width).");
    return lead.change(intent);
  }
  await tests.write();
  const check = await assignment.verifier.runTests(thread);
  const summary = `${tests.describe()}. They ${check?.passed === false ? "fail, as they should" : "do not fail yet"}.`;
  assignment.run.session.emit({ type: "stage", name: "tests", state: "done", summary });
  return lead.draft(agenda, check, tests);
}

function testsOf(job: CodingJob): Written[] {
  return writtenFiles(job.workbench).filter(holdsNewTests);
}

/** Why the tests that have been written are not yet ones that fail for want of the code. */
async function problemWith(job: CodingJob, thread: Thread): Promise<string | undefined> {
  const written = testsOf(job);
  for (const { change, now } of written) {
    if (await syntaxError(change.path, now)) return `${change.path} does not parse`;
  }
  const result = written.length > 0 ? await job.verifier.runTests(thread) : undefined;
  if (!result) return "No test runs";
  const failures = testsIn(result, "failed");
  const old = job.task.check && !result.passed ? await job.verifier.before(job.task.check, thread) : undefined;
  const fails = failures.length > 0 ? newFailures(result, old).length > 0 : !result.passed;
  return fails ? undefined : "The tests pass already, so they prove nothing";
}

function writeTests(job: CodingJob, run: Run): Promise<Ending> {
  const thread = job.thread(run, "tests");
  let tries = 0;
  const judge = async (): Promise<Ending | Feedback> => {
    const problem = await problemWith(job, thread);
    if (!problem) return finished(`${someOf(testsOf(job).map(({ change }) => change.path))} fail, as they should.`);
    if (++tries === MOST_TRIES)
      return {
        status: "failed",
        reason: `${problem}, after ${MOST_TRIES} tries. Give a --check, or use --strategy direct.`,
      };
    return { feedback: `${problem}. ${ASK}`, mustCall: true };
  };
  return runLoop(thread, {
    brief: `${job.brief}\n\n${ASK}`,
    attachment: () => job.attachment(thread, job.brief),
    mustCall: true,
    judge,
  });
}
