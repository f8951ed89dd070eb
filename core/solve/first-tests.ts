import { unlessRefused } from "../../helpers/errors.js";
import { callAsProgram } from "../calls.js";
import { nameOf } from "../check/verdict.js";
import type { Thread } from "../history/thread.js";
import type { Ending } from "../outcome.js";
import type { Assignment } from "./assignment.js";
import type { Attempt } from "./attempts.js";
import type { ProjectTests } from "./build/project-tests.js";
import { dropDisputed, type IsTestOf } from "./disputed.js";
import { callsFor, describeExample, type Example, functionsIn } from "./examples.js";
import { type TestFile, testFileFor } from "./test-file.js";

/** Tests of the functions that a brief names, written before the change that they are to prove. */
export class FirstTests implements ProjectTests {
  /** For the code in a file. Nothing, if the brief names no function, or no call of one can be had. */
  static async for(path: string, task: Assignment, thread: Thread): Promise<FirstTests | undefined> {
    const names = functionsIn(task.brief);
    const file = names[0] ? await testFileFor(path, names[0], task) : undefined;
    if (!file?.testsOf) return undefined;
    const examples = await callsFor(task.brief, names, thread);
    return examples.length > 0 ? new FirstTests(file, examples, task, thread) : undefined;
  }

  private constructor(
    private readonly file: TestFile,
    private readonly examples: Example[],
    private readonly task: Assignment,
    private readonly thread: Thread,
  ) {}

  describe(): string {
    return `${this.file.path}: ${this.examples.map(describeExample).join("; ")}`;
  }

  notes(): string {
    return "";
  }

  async write(): Promise<void> {
    const { file, task, examples } = this;
    const names = functionsIn(task.brief).filter((name) => examples.some(({ call }) => call?.includes(`${name}(`)));
    const tests = file.testsOf?.(examples) ?? "";
    const code = file.head(names, tests) + tests;
    if (unlessRefused(() => task.workbench.workspace.read(file.path)) !== code)
      await callAsProgram(task.workbench, this.thread, "write_code", { path: file.path, code, whole: true });
  }

  dropDisputed(attempts: readonly Attempt[]): boolean {
    const isTestOf: IsTestOf = ({ id }, { call = "" }, index) => id.endsWith(call) || id.endsWith(`case_${index + 1}`);
    return dropDisputed(this.examples, attempts, isTestOf, this.thread);
  }

  async explain(ending: Ending): Promise<Ending> {
    const whose = this.examples.some(({ made_up }) => made_up)
      ? "values that the model made up"
      : "the brief's examples";
    const check = this.task.verifier.last;
    // Briefsmith wrote these tests, and not the model.
    const reason =
      check?.source === "model"
        ? ending.reason.replace(nameOf(check), () => `The check (${check.command})`)
        : ending.reason;
    return { ...ending, reason: `${reason} The new tests hold ${whose}.` };
  }
}
