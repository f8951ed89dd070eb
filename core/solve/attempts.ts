import { isDeepStrictEqual } from "node:util";
import type { Thread } from "../history/thread.js";
import type { CheckResult } from "../outcome.js";
import { type Assignment, labelOf, type Piece, type Target } from "./assignment.js";

/** A state of the workspace that the task can go back to. */
export interface Attempt {
  name: string;
  /** What it was written on top of. The start has none. */
  base?: Attempt;
  pieces: Piece[];
  isRepair?: boolean;
  check?: CheckResult | null;
  /** Compared item by item; more is better. */
  score: number[];
}

/** The attempts of one task, each with a snapshot, and which of them does best. */
export class Attempts {
  readonly start: Attempt;
  readonly all: Attempt[] = [];
  best: Attempt;
  /** The attempt that the workspace holds, while nothing has been written since. */
  private held: { attempt: Attempt; revision: number } | undefined;

  constructor(
    private readonly task: Assignment,
    private readonly thread: Thread,
    start: Pick<Attempt, "check" | "score">,
  ) {
    this.start = { name: "the start", pieces: [], ...start };
    this.best = this.start;
    this.hold(this.start, true);
  }

  /** Takes a snapshot of the workspace as this attempt. Of equals, the earlier stays the best. */
  add(attempt: Attempt): void {
    this.all.push(attempt);
    this.hold(attempt, true);
    const differsAt = attempt.score.findIndex((value, index) => value !== this.best.score[index]);
    if ((attempt.score[differsAt] ?? 0) > (this.best.score[differsAt] ?? 0)) this.best = attempt;
  }

  /** The best work so far, less what the next draft is about to write again. */
  baseFor(targets: readonly Target[]): Attempt {
    const labels = targets.map(labelOf);
    let attempt = this.best;
    while (attempt.base && attempt.pieces.every(({ target }) => labels.includes(labelOf(target))))
      attempt = attempt.base;
    return attempt;
  }

  /** An earlier attempt that wrote the same on the same base, or the base itself if it holds this already. */
  twinOf(base: Attempt, pieces: readonly Piece[]): Attempt | undefined {
    const essence = (each: readonly Piece[]): string[][] =>
      each.map(({ target, code }) => [target.path, code.replace(/\s+$/gm, "")]);
    const wanted = essence(pieces);
    const isHeldBy = (other: Attempt): boolean =>
      wanted.every((piece) => essence(other.pieces).some((each) => isDeepStrictEqual(each, piece)));
    return this.all.find(
      (other) =>
        (other === base && isHeldBy(other)) ||
        (other.base === base && isDeepStrictEqual(essence(other.pieces), wanted)),
    );
  }

  goTo(attempt: Attempt): void {
    const { checkpoint } = this.task.workbench;
    if (this.held?.attempt === attempt && this.held.revision === checkpoint.revision) return;
    const { files, kept, copies } = checkpoint.rewind(attempt.name);
    this.thread.emit({ type: "rewind", to: attempt.name, files, ...(kept.length > 0 && { kept }), copies });
    this.hold(attempt, false);
  }

  private hold(attempt: Attempt, isNew: boolean): void {
    const { checkpoint } = this.task.workbench;
    if (isNew) {
      checkpoint.snapshot(attempt.name);
      this.thread.emit({ type: "snapshot", name: attempt.name });
    }
    this.held = { attempt, revision: checkpoint.revision };
  }
}
