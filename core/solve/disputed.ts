import type { TestResult } from "../check/runners/result.js";
import type { Thread } from "../history/thread.js";
import type { Attempt } from "./attempts.js";
import { describeExample, type Example } from "./examples.js";

/** After so many drafts, a made-up example that all of them miss is more likely wrong than they are. */
const DISPUTING_DRAFTS = 3;

export type IsTestOf = (test: TestResult, example: Example, index: number) => boolean;

/** Drops each made-up example that fresh drafts agree against. Returns whether it dropped any. */
export function dropDisputed(
  examples: readonly Example[],
  attempts: readonly Attempt[],
  isTestOf: IsTestOf,
  thread: Thread,
): boolean {
  const disputed = examples.filter((example, index) => {
    const { made_up, dropped, gives } = example;
    const results = attempts.flatMap(({ check }) =>
      (check?.tests ?? []).filter((test) => isTestOf(test, example, index)),
    );
    // A trial may be one to turn down, but never one to crash on.
    const misses = results.filter(({ status, kind }) => status === "failed" && (gives || kind === "wrong_value"));
    const haveAgreed = new Set(misses.map(({ message }) => message)).size < misses.length;
    return made_up && !dropped && misses.length === results.length && (haveAgreed || misses.length >= DISPUTING_DRAFTS);
  });
  for (const example of disputed) {
    const message = `The drafts disagree with a test that the model made up, so it is dropped: ${describeExample(example)}`;
    thread.notice("recovery", message);
    example.dropped = true;
  }
  return disputed.length > 0;
}
