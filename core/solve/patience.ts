import type { Attempt, Attempts } from "./attempts.js";

/** Beyond one for each place that the drafts take turns at. */
const SPARE_DRAFTS = 2;
/** Short drafts are cheap, so there may be more of them. */
const LEAST_WORK = 400;

/** A small model that can solve a task mostly does so in its first few drafts. This tells when more are unlikely to help. */
export class Patience {
  private latest: { best: Attempt; drafts: number; work: number };

  /** `work` tells how much has been spent so far. */
  constructor(
    private readonly attempts: Attempts,
    private readonly work: () => number,
  ) {
    this.latest = this.now();
  }

  /** To be asked after each draft. */
  isSpent(places: number): boolean {
    const now = this.now();
    if (now.best !== this.latest.best) this.latest = now;
    return now.drafts - this.latest.drafts >= places + SPARE_DRAFTS && now.work - this.latest.work >= LEAST_WORK;
  }

  private now(): Patience["latest"] {
    return { best: this.attempts.best, drafts: this.attempts.all.length, work: this.work() };
  }
}
