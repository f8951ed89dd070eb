import type { TestCounts, TestResult } from "./check/runners/result.js";
import type { TokenUsage } from "./model/model.js";

export type Status = "verified" | "unverified" | "failed" | "cancelled";

export const EXIT_CODES: Readonly<Record<Status, number>> = { verified: 0, unverified: 0, failed: 1, cancelled: 130 };

export interface Check {
  command: string;
  /** Whose it is. `model` means that the model wrote the tests. */
  source: "user" | "project" | "model" | "skill";
}

export interface CheckResult extends Check {
  passed: boolean;
  /** Null when the check was stopped. */
  exit_code: number | null;
  output: string;
  /** A result for each test, under a runner that Briefsmith knows. Of a large suite, the log and outcome keep a part. */
  tests?: TestResult[];
  /** Of all the tests, kept or not. */
  test_counts?: TestCounts;
}

export interface Usage extends TokenUsage {
  steps: number;
  compactions: number;
  seconds: number;
  /** The server did not count every request, so some of the figures are Briefsmith's estimates. */
  estimated: boolean;
}

/** The unit of cost: generated tokens, and a quarter of the prompt tokens that were not cached. */
export function workOf({ prompt_tokens, cached_tokens, completion_tokens }: TokenUsage): number {
  return completion_tokens + (prompt_tokens - cached_tokens) / 4;
}

/** Why a loop stopped. */
export interface Ending {
  status: Status;
  reason: string;
  /** The model's last words, if it finished. */
  answer?: string;
  /** The brief was a question, so there was nothing to prove. */
  is_answer?: true;
  /** The command that starts the project, where the strategy knows better than the files tell. */
  run?: string | null;
}

export interface Outcome<WorkspacePath extends string | null = string> extends Ending {
  /** What was built, what proves it, and how to run it. */
  summary: string;
  workspace: WorkspacePath;
  /** The folder of the session's logs. */
  session: string;
  /** The files that the task created, changed or deleted, relative to the workspace. */
  files: string[];
  /** The last check that ran. */
  check: CheckResult | null;
  /** The command that runs the project from its folder, if there is an evident one. */
  run: string | null;
  usage: Usage;
}
