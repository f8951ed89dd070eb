import { someOf } from "../../helpers/words.js";
import type { CheckRun } from "../check/verdict.js";
import type { Intent } from "../events.js";
import { type Run, Thread } from "../history/thread.js";
import { FIRST_TEMPERATURE } from "../model/temperatures.js";
import type { CheckResult, Ending } from "../outcome.js";
import type { CodingJob } from "../project/job.js";
import type { Agenda, Assignment } from "../solve/assignment.js";
import { mainFileOf } from "../solve/build/files.js";
import { planBuild } from "../solve/build/index.js";
import type { ProjectTests } from "../solve/build/project-tests.js";
import { findTargets } from "../solve/context.js";
import { Drafting } from "../solve/drafting.js";
import { proveFeature } from "../solve/feature-tests.js";
import { answerFromCode, placed } from "../solve/question.js";

const ROLE = "You are a programmer. Write short, complete code with no comments.";

/** Steps that a strategy does in its own way. */
export type Steps = Partial<Record<"build" | "change", (intent: Intent) => Promise<Ending>>>;

/** The program leads: it does all that needs no model, and asks the model only for code. The tool loop takes the rest. */
export class Lead {
  readonly thread: Thread;
  readonly assignment: Assignment;
  /** How long the check took before the work. */
  private seconds = 0;

  constructor(
    private readonly job: CodingJob,
    private readonly run: Run,
  ) {
    this.thread = job.thread(run);
    this.assignment = assignmentOf(job, run);
  }

  async work(steps: Steps = {}): Promise<Ending> {
    const { job, run, thread } = this;
    const { task } = job;
    // A task that is resumed may have got as far as the tools.
    if (thread.history.hasBrief) return this.toolLoop("", task.is_new ? undefined : job.brief);
    const usersCheck = task.check?.source === "user" && !task.is_new ? await this.look() : undefined;
    const intent = await job.intent(run, usersCheck?.passed === false, () => this.isMending());
    if (intent.kind === "command") return this.toolLoop();
    if (intent.kind === "question") {
      const ending = await answerFromCode(this.assignment, thread);
      if (ending) remember(job, thread, ending.answer);
      return ending ?? this.toolLoop("", job.brief);
    }
    const ending = await (steps[intent.kind]?.(intent) ?? this[intent.kind](intent));
    remember(job, thread);
    return ending;
  }

  /** A new project. A tool is split into as many as `mostFiles`. */
  async build(intent: Intent, mostFiles = 1): Promise<Ending> {
    const { job, assignment, thread } = this;
    const { project } = job;
    const skill = project.instructions.skills.findLast(({ writes }) => writes);
    await project.start(job.workbench, this.run.session, skill && mainFileOf(skill, intent));
    const isSettled = project.config.check !== undefined;
    const { agenda, tests } = await planBuild(assignment, intent, skill, thread, { isSettled, mostFiles });
    if (!agenda) return this.toolLoop();
    return new Drafting(assignment, agenda, thread, { seconds: this.seconds }, tests).run((failure) =>
      this.withTools(failure),
    );
  }

  async change(intent: Intent): Promise<Ending> {
    const { assignment, thread } = this;
    const check = await this.look();
    const failing = check && (await this.isMending()) ? { check, seconds: this.seconds } : undefined;
    const agenda = await findTargets(assignment, intent, thread, failing);
    if (!agenda) return this.toolLoop();
    return proveFeature(await this.draft(agenda, check), assignment, thread, (failure) => this.mend(failure));
  }

  /** Drafts a change to code that exists. `check` is how things stand. */
  draft(agenda: Agenda, check?: CheckResult, tests?: ProjectTests): Promise<Ending> {
    const { assignment, thread, seconds } = this;
    return new Drafting(assignment, agenda, thread, { check, seconds }, tests).run((failure) =>
      this.withTools(failure, `${assignment.brief}\n${failure}`),
    );
  }

  async isMending(): Promise<boolean> {
    return this.job.verifier.isMending(await this.look(), this.thread);
  }

  /** With `words`, the code that best matches them is shown if no file is named. */
  async toolLoop(note = "", words?: string): Promise<Ending> {
    const { job } = this;
    const attachment = async (own: Thread): Promise<string> =>
      `${await job.attachment(own, `${job.brief} ${job.files().join(" ")}`, { words })}\n\n${note}`;
    return placed(await job.solve(this.run, { checksEachChange: true, attachment }), this.assignment, this.thread);
  }

  private async mend(check: CheckResult): Promise<Ending> {
    const { assignment, thread, seconds } = this;
    const agenda = await findTargets(assignment, { kind: "change", files: [] }, thread, { check, seconds });
    return agenda ? this.draft(agenda, check) : this.withTools("", assignment.brief);
  }

  private withTools(failure: string, words?: string): Promise<Ending> {
    this.run.client.attemptFailed();
    return this.toolLoop(failure && `The check fails:\n${failure}`, words);
  }

  private async look(): Promise<CheckRun | undefined> {
    const started = performance.now();
    const check = await this.job.verifier.look(this.thread);
    this.seconds += (performance.now() - started) / 1000;
    return check;
  }
}

function assignmentOf(job: CodingJob, run: Run): Assignment {
  const { brief, workbench, verifier, project } = job;
  return {
    brief,
    earlierBrief: run.session.history().brief,
    earlierFiles: run.session.lastFiles,
    workbench,
    verifier,
    run,
    isSandboxed: project.isSandboxed,
    maxDrafts: project.config.max_drafts,
    firstTemperature: project.config.temperature ?? FIRST_TEMPERATURE,
    thread: (name, role = ROLE) => new Thread(run, { name, system: job.systemFor(run, role), tools: [] }),
    list: () => job.list(run.signal),
  };
}

/** Drafts have contexts of their own, so the conversation has to be told of the task, for whatever follows it. */
function remember(job: CodingJob, thread: Thread, answer?: string): void {
  if (thread.history.hasBrief) return;
  const work = job.files().length > 0 ? `I wrote ${someOf(job.files())}.` : "I changed nothing.";
  thread.emit({ type: "message", message: { role: "user", content: job.brief }, brief: job.brief });
  thread.emit({ type: "message", message: { role: "assistant", content: answer ?? work } });
}
