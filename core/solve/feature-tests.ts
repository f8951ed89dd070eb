import { type Definition, outline } from "../../helpers/code/index.js";
import { unlessRefused } from "../../helpers/errors.js";
import { callAsProgram } from "../calls.js";
import { testsIn } from "../check/comparison.js";
import { commandFor, EXAMPLES_FILE } from "../check/detect.js";
import { parseManifest } from "../check/runners/project.js";
import { ownNameOf } from "../check/test-files.js";
import { holdsNewTests, writtenFiles } from "../check/written.js";
import type { Thread } from "../history/thread.js";
import type { CheckResult, Ending } from "../outcome.js";
import type { Assignment } from "./assignment.js";
import { draftTest } from "./drafted-test.js";
import { callsFor, describeExample, type Example, examplesIn, functionsIn } from "./examples.js";
import { type TestFile, testFileFor } from "./test-file.js";
import { spelledFor } from "./written-calls.js";

const SNAPSHOT = "the change without its tests";
const MOST_FUNCTIONS = 2;

interface NewTests {
  path: string;
  code: string;
  /** None, if the model wrote the test itself. */
  examples: Example[];
}

/**
 * Gives a change that broke nothing a test that depends on it. The tests come after the change, so a bad one cannot
 * cost it. An example of the user's that fails goes to `mend`. A made-up one is only taken out again.
 */
export async function proveFeature(
  ending: Ending,
  task: Assignment,
  thread: Thread,
  mend: (failure: CheckResult) => Promise<Ending>,
): Promise<Ending> {
  const { workbench, verifier } = task;
  const isUntested = ending.status === "unverified" && verifier.hasTests && verifier.last !== null;
  if (!isUntested || writtenFiles(workbench).some(holdsNewTests)) return ending;
  const tests = (await moreExamples(task, thread)) ?? (await newTestFile(task, thread));
  if (!tests) return ending;
  const { path, code, examples } = tests;
  const isMadeUp = examples.length === 0 || examples.some(({ made_up }) => made_up);
  const listed = examples.map(describeExample).join("; ") || `a test in ${path}`;
  const summary = `From ${isMadeUp ? "the model" : "the brief"}: ${listed}`;
  task.run.session.emit({ type: "stage", name: "examples", state: "done", summary });
  workbench.checkpoint.snapshot(SNAPSHOT);
  thread.emit({ type: "snapshot", name: SNAPSHOT });
  await callAsProgram(workbench, thread, "write_code", { path, code, whole: true });

  const { status, reason, failure, isPartlyProven } = await verifier.assess(thread);
  const whose = `The new tests hold ${isMadeUp ? "values that the model made up" : "the brief's examples"}.`;
  if (status === "verified" || isPartlyProven) return { status, reason: `${reason} ${whose}` };
  const failures = testsIn(failure, "failed");
  // A test that cannot even make its call was not understood, and says nothing of the code.
  const isUsersWord = !isMadeUp && (path === EXAMPLES_FILE || failures.some(({ kind }) => kind === "wrong_value"));
  if (failure && isUsersWord) return mend(failure);

  const { files, kept, copies } = workbench.checkpoint.rewind(SNAPSHOT);
  thread.emit({ type: "rewind", to: SNAPSHOT, files, ...(kept.length > 0 && { kept }), copies });
  const without = await verifier.assess(thread);
  const disputed = examples.filter(({ call = "" }) => failures.some(({ source }) => source?.includes(call)));
  const wrong = examples.length === 0 ? failures.filter(({ kind }) => kind === "wrong_value") : [];
  const told = [...disputed.map(describeExample), ...wrong.map(({ source, message }) => source ?? message)].join("; ");
  const doubt = told && ` The code does not agree with a test that was tried and dropped: ${told}`;
  return { status: without.status, reason: without.reason + doubt };
}

/** In a project that began with examples, those of the new brief join them. */
async function moreExamples({ brief, workbench }: Assignment, thread: Thread): Promise<NewTests | undefined> {
  const text = unlessRefused(() => workbench.workspace.read(EXAMPLES_FILE));
  const known = parseManifest(text) as { program?: unknown; examples?: unknown } | undefined;
  const { program, examples: old } = known ?? {};
  if (typeof program !== "string" || !Array.isArray(old)) return undefined;
  const examples = (await examplesIn(brief, commandFor(program), thread)).filter(
    ({ command }) => !command || (command.includes(program) && !workbench.parts.nogo.brokenByCommand(command)),
  );
  const added = examples.map((each) => spelledFor(program, each));
  const code = `${JSON.stringify({ ...known, examples: [...old, ...added] }, null, 2)}\n`;
  return examples.length > 0 ? { path: EXAMPLES_FILE, code, examples } : undefined;
}

/** Tests of the changed functions. The model is shown their signatures, and never the code to copy values from. */
async function newTestFile(task: Assignment, thread: Thread): Promise<NewTests | undefined> {
  if (unlessRefused(() => task.workbench.workspace.read(EXAMPLES_FILE)) !== undefined) return undefined;
  const named = functionsIn(task.brief);
  const isInBrief = ({ name }: Definition): number => Number(task.brief.includes(ownNameOf(name)));
  for (const { change, old, now } of writtenFiles(task.workbench)) {
    const known = new Set((await outline(change.path, old)).map(({ text }) => text));
    const definitions = await outline(change.path, now);
    const changed = definitions
      .filter(({ kind, text }) => (kind === "function" || kind === "method") && !known.has(text))
      .filter(({ name }) => /^(?!constructor$)[a-z]\w+$/i.test(ownNameOf(name)))
      // A test of a function under another name than the brief's would prove the wrong thing.
      .filter(({ name }) => named.length === 0 || named.includes(ownNameOf(name)) || task.brief.includes(name))
      .sort((a, b) => isInBrief(b) - isInBrief(a));
    const [first] = changed;
    const file = first && (await testFileFor(change.path, ownNameOf(first.name), task));
    if (!first || !file) continue;
    const functions = changed.filter(({ kind }) => kind === "function").slice(0, MOST_FUNCTIONS);
    if (first.kind === "function" && file.testsOf) return testsOfCalls(task.brief, functions, file, thread);
    const code = await draftTest(task.brief, first, definitions, file, thread);
    return code ? { path: file.path, code, examples: [] } : undefined;
  }
  return undefined;
}

async function testsOfCalls(
  given: string,
  functions: readonly Definition[],
  file: TestFile,
  thread: Thread,
): Promise<NewTests | undefined> {
  const names = functions.map(({ name }) => name);
  const unnamed = functions.filter(({ name }) => !functionsIn(given).includes(name));
  const signatures = unnamed.map(({ name, text }) => `${name}${/\([^()]*\)/.exec(text)?.[0] ?? "(x)"}`);
  const brief = [given, ...signatures].join("\n");
  const examples = await callsFor(brief, names, thread, signatures);
  const called = names.filter((name) => examples.some(({ call }) => call?.includes(`${name}(`)));
  const tests = file.testsOf?.(examples);
  return tests ? { path: file.path, code: file.head(called, tests) + tests, examples } : undefined;
}
