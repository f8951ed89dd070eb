import { existsSync } from "node:fs";
import { join } from "node:path";
import { count } from "../../helpers/words.js";
import { describeFailure } from "../check/feedback.js";
import type { Assessment } from "../check/verifier.js";
import type { Thread } from "../history/thread.js";
import { type CheckResult, type Ending, workOf } from "../outcome.js";
import { type Agenda, type Assignment, frameOf, labelOf, type Piece, type Target } from "./assignment.js";
import { type Attempt, Attempts } from "./attempts.js";
import type { ProjectTests } from "./build/project-tests.js";
import { apply, CUT_OFF, draftOf } from "./draft.js";
import { Patience } from "./patience.js";
import { type Approach, nextApproach, THINKING_DRAFTS } from "./retry.js";

const FAILURE_TOKENS = 160;
/** A draft may loop for ever. Its check gets this long at least. */
const LEAST_CHECK_S = 20;
const FRUITLESS_DRAFTS = 3;
/** Once a draft has passed, no other is asked for beyond this much work. */
const MOST_WORK_FOR_OPINIONS = 1300;
/** Nor once so many in a row have failed. */
const FAILURES_AFTER_PASS = 3;
const TRY_HARDER = "Ask again for fresh drafts, or resume to give the model the tools.";
const PASSES: Assessment = { status: "unverified", reason: "Nothing failed." };

/** Asks for drafts and judges each by running it. Whatever happens, the workspace is left holding the best. */
export class Drafting {
  private readonly attempts: Attempts;
  private turns: Agenda["turns"];
  private checkS: number;

  constructor(
    private readonly task: Assignment,
    private readonly agenda: Agenda,
    /** For what belongs to no one attempt. */
    private readonly thread: Thread,
    before: { check?: CheckResult; seconds: number },
    private readonly tests?: ProjectTests,
  ) {
    this.attempts = new Attempts(task, thread, { check: before.check, score: this.score(before.check) });
    this.turns = agenda.turns;
    this.checkS = Math.max(LEAST_CHECK_S, before.check?.exit_code === null ? 0 : before.seconds * 10);
  }

  /** `otherwise` has a go if no draft is good enough, and is told how the best one stands. */
  async run(otherwise?: (failure: string) => Promise<Ending>): Promise<Ending> {
    const { attempts, task } = this;
    const workBefore = workOf(task.run.session.usage);
    const work = (): number => workOf(task.run.session.usage) - workBefore;
    let ending: Ending | undefined;
    let givesUp = false;
    try {
      if (this.agenda.smallChange) ending = await this.attemptWith(this.agenda.smallChange);
      const patience = new Patience(attempts, work);
      for (let left = task.maxDrafts; left > 0 && !ending && task.run.steps.left > 0 && !this.isFruitless(); left--) {
        if (patience.isSpent(this.turns.length)) {
          givesUp = Boolean(task.run.client.info.is_tiny);
          if (givesUp) break;
          left = Math.min(left, THINKING_DRAFTS);
        }
        const approach = nextApproach(this.turns, attempts, left);
        const isStale = attempts.all
          .slice(-FAILURES_AFTER_PASS)
          .every((each) => !this.tests?.agreement?.hasPassed(each));
        if (approach.think || isStale || work() > MOST_WORK_FOR_OPINIONS) ending = await this.choose();
        ending ??= await this.attempt(approach);
      }
      ending ??= await this.choose();
    } finally {
      // A new file that was never judged is still better than none.
      const isFirstFile = attempts.all.length === 0 && this.agenda.newFiles.length > 0;
      if (!ending && !isFirstFile) attempts.goTo(attempts.best);
    }
    ending ??= await this.lastResort(givesUp ? undefined : otherwise);
    if (givesUp && ending.status === "failed") ending = { ...ending, reason: `${ending.reason} ${TRY_HARDER}` };
    return (await this.tests?.explain(ending)) ?? ending;
  }

  /** When draft after draft leaves existing code as it is, the change is of a kind that a block cannot make. */
  private isFruitless(): boolean {
    const { isMending, newFiles } = this.agenda;
    const latest = this.attempts.all.slice(-FRUITLESS_DRAFTS).filter(({ check }) => check === undefined);
    return !isMending && newFiles.length === 0 && latest.length === FRUITLESS_DRAFTS;
  }

  private async lastResort(otherwise?: (failure: string) => Promise<Ending>): Promise<Ending> {
    const { attempts, task } = this;
    const drafts = count(attempts.all.length, "draft");
    await this.tests?.write();
    if (otherwise && task.run.steps.left > 0) {
      this.thread.notice("retry", `None of ${drafts} passed, so the model now gets the tools.`);
      const ending = await otherwise(failureIn(attempts.best)).catch((error: unknown) => {
        attempts.goTo(attempts.best);
        throw error;
      });
      // The model may have bent the examples, so they are put back before its work is judged.
      await this.tests?.write();
      const { status, isPartlyProven } = await task.verifier.assess(this.thread);
      const isAccepted = status === "verified" || isPartlyProven || (status === "unverified" && !this.agenda.isMending);
      if (isAccepted && ending.status !== "failed") return ending;
      const { last: check } = task.verifier;
      attempts.add({
        name: "the tool loop",
        base: attempts.best,
        pieces: [],
        check,
        score: this.score(check),
      });
      attempts.goTo(attempts.best);
      await this.tests?.write();
    }
    const { status, reason } = await task.verifier.assess(this.thread);
    if (status === "verified") return { status, reason };
    const kept = attempts.best.base
      ? `The best work is kept, from ${attempts.best.name}.`
      : "No change did any good, so none is kept.";
    return { status: "failed", reason: `${reason} None of ${drafts} passed. ${kept}` };
  }

  /** Gives an ending if the attempt is good enough. */
  private async attempt(approach: Approach): Promise<Ending | undefined> {
    const { attempts, task } = this;
    const { session } = task.run;
    const { base, repair } = approach;
    const name = this.nextName();
    attempts.goTo(base);
    const targets = [...new Set([...this.missing(), ...approach.targets])];
    const verb = repair
      ? "Repairing"
      : approach.hidesCode && targets[0]?.kind === "definition"
        ? "Rewriting"
        : "Asking for";
    session.emit({ type: "stage", name, state: "started", summary: `${verb} ${targets.map(labelOf).join(", ")}` });
    const { pieces, thread, twin } = await this.draft(name, { ...approach, targets });
    const fault = twin ? `The same as ${twin.name}, so it was not run again.` : faultIn(pieces);
    const assessment = fault ? undefined : await this.judge(thread, pieces);
    const check = assessment && (assessment.failure ?? task.verifier.last);
    const attempt = {
      name,
      base,
      pieces,
      isRepair: repair !== undefined,
      check,
      score: fault ? [-this.missing().length, -Infinity] : this.score(check),
    };
    attempts.add(attempt);
    const isDone = assessment !== undefined && this.isDone(assessment);
    const { agreement } = this.tests ?? {};
    session.emit({
      type: "stage",
      name,
      state: isDone || (twin && agreement?.hasPassed(twin)) ? "done" : "failed",
      summary: fault ?? tally(check) ?? assessment?.reason ?? "",
    });
    if (isDone && !agreement) return { status: assessment.status, reason: assessment.reason };
    if (isDone) await agreement?.add(attempt);
    else if (twin) agreement?.repeat(twin);
    if (agreement?.isSettled()) return this.choose();
    if (attempts.best === attempt && check) this.turns = (await this.agenda.turnsFor?.(check)) ?? this.turns;
    if (!this.tests?.dropDisputed?.(attempts.all)) return undefined;
    attempts.goTo(attempts.best);
    await this.tests.write();
    const { status, reason } = await task.verifier.assess(this.thread, this.checkS);
    return status === "failed" ? undefined : { status, reason };
  }

  /** A change that needs no model is judged as a draft is. */
  private async attemptWith(change: Piece): Promise<Ending | undefined> {
    const { attempts, task, thread } = this;
    const piece = await apply(change, task, thread);
    if (piece.fault) return undefined;
    const assessment = await this.judge(thread, []);
    if (this.isDone(assessment)) return { status: assessment.status, reason: assessment.reason };
    attempts.goTo(attempts.start);
    return undefined;
  }

  /** Ends on the one that the drafts agree on best, if any has passed. */
  private async choose(): Promise<Ending | undefined> {
    const { attempt, why } = this.tests?.agreement?.choice() ?? {};
    if (!attempt) return undefined;
    if (why)
      this.task.run.session.emit({
        type: "stage",
        name: "choice",
        state: "done",
        summary: `Kept ${attempt.name}: ${why}`,
      });
    this.attempts.best = attempt;
    this.attempts.goTo(attempt);
    await this.tests?.write();
    const { status, reason } = await this.task.verifier.assess(this.thread, this.checkS);
    return { status, reason };
  }

  private async draft(name: string, approach: Approach): Promise<{ pieces: Piece[]; thread: Thread; twin?: Attempt }> {
    const { task, agenda } = this;
    const { targets, base, repair, hidesCode, temperature = task.firstTemperature, think } = approach;
    const pieces: Piece[] = [];
    let thread = this.thread;
    for (const [index, target] of targets.entries()) {
      if (task.run.steps.left === 0) break;
      thread = task.thread(index === 0 ? name : `${name}, part ${index + 1}`);
      const isRepair = repair?.target === target;
      const briefing = {
        failure: isRepair ? failureIn(base) : this.failureFor(target, base),
        hidesCode,
        seesBeginning: task.run.client.seesBeginning(think),
        wasCutOff: this.attempts.all.filter(({ pieces }) => pieces.some(({ fault }) => fault === CUT_OFF)).length > 1,
        draft: isRepair ? repair.code : undefined,
        related: [...agenda.related, ...agenda.newFiles.map(({ path }) => path)],
        notes: frameOf(target)?.isHelper ? "" : (this.tests?.notes() ?? ""),
        room: thread.budget(task.brief).history * 0.9,
      };
      const piece = await draftOf(target, briefing, task, thread, {
        temperature,
        think,
        earlier: this.attempts.all.length,
      });
      const twin = targets.length === 1 && !piece.fault ? this.attempts.twinOf(base, [piece]) : undefined;
      if (twin) return { pieces: [piece], thread, twin };
      pieces.push(piece.fault ? piece : await apply(piece, task, thread));
    }
    return { pieces, thread };
  }

  /** A new file's failure is that it is missing, which says less than how its best draft fails. */
  private failureFor({ kind }: Target, base: Attempt): string {
    const { best, start } = this.attempts;
    if (!this.agenda.isMending) return "";
    return kind !== "file" ? failureIn(base) : best === start ? "" : failureIn(best);
  }

  private async judge(thread: Thread, pieces: readonly Piece[]): Promise<Assessment> {
    const [last, ...earlier] = pieces.toReversed();
    const isOfProgram = last !== undefined && earlier.every(({ target }) => frameOf(target)?.isHelper);
    await this.tests?.write(isOfProgram ? thread.prompt.render(thread.history.messages) : []);
    const { verifier } = this.task;
    // Of drafts that are to be compared, only the one that is chosen is proven.
    const assessment = this.tests?.agreement
      ? ((await verifier.glance(thread, this.checkS)) ?? PASSES)
      : await verifier.assess(thread, this.checkS);
    // Until a draft's tests have run in time, it may be they that are slow.
    const hasRunInTime = this.attempts.all.some(({ check }) => check?.exit_code !== null && check?.test_counts?.passed);
    if (verifier.last?.exit_code === null && !hasRunInTime) this.checkS *= 2;
    return assessment;
  }

  /** With no feedback, another draft could do no better. */
  private isDone({ feedback }: Assessment): boolean {
    return this.missing().length === 0 && !feedback;
  }

  /** No file missing, then the most tests passed, then the fewest crashes, or the fewest complaints of a skill's check. */
  private score(check: CheckResult | null | undefined): number[] {
    const crashes =
      check?.tests?.filter(({ status, kind }) => status === "failed" && kind !== "wrong_value").length ?? 0;
    const { passed = 0, skipped = 0 } = check?.test_counts ?? {};
    return [
      -this.missing().length,
      Number(check?.passed ?? false),
      passed + skipped,
      this.agenda.newFiles.length > 0 ? -crashes : 0,
      check?.source === "skill" ? -check.output.split("\n").length : 0,
    ];
  }

  private missing(): Agenda["newFiles"] {
    return this.agenda.newFiles.filter(({ path }) => !existsSync(join(this.task.workbench.workspace.root, path)));
  }

  /** A resumed task goes on counting. */
  private nextName(): string {
    const names = [...this.task.run.session.stages.keys()];
    return `attempt ${names.filter((name) => name.startsWith("attempt ")).length + 1}`;
  }
}

/** Of several files, one may rightly stay as it is. */
function faultIn(pieces: readonly Piece[]): string | undefined {
  const faulty = pieces.filter(({ fault }) => fault);
  const isFatal =
    faulty.length === pieces.length || faulty.some(({ target, isBroken }) => isBroken || target.kind === "file");
  return isFatal ? faulty[0]?.fault : undefined;
}

function failureIn({ pieces, check }: Attempt): string {
  return faultIn(pieces) ?? (check && !check.passed ? describeFailure(check, FAILURE_TOKENS) : "");
}

function tally(check: CheckResult | null | undefined): string | undefined {
  const { passed = 0, failed = 0, skipped = 0 } = check?.test_counts ?? {};
  if (passed + failed === 0 && skipped > 0) return "Nothing failed.";
  return passed + failed > 0 ? `${passed} of ${count(passed + failed, "test")} passed.` : undefined;
}
