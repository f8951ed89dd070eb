import { CoderAgent } from "../core/agent.js";
import type { LLMConfig } from "../core/config.js";
import { diagnose } from "../core/doctor.js";
import type { Listener } from "../core/events.js";
import { type Outcome, workOf } from "../core/outcome.js";
import type { ProjectOptions } from "../core/project/project.js";
import { ServerError } from "../helpers/errors.js";
import type { BenchResult } from "./results.js";
import type { BenchTask } from "./tasks.js";

/** One go at a task. `config.workspace` holds its starting files, and `signal` aborts at the time limit. */
export interface Attempt {
  task: BenchTask;
  config: LLMConfig & { workspace: string };
  project: ProjectOptions;
  signal: AbortSignal;
  workLimit?: number;
}

export type Solution = Pick<BenchResult, "status"> &
  Partial<Pick<BenchResult, "tokens_in" | "tokens_cached" | "tokens_out" | "session" | "reason">>;

/** Whatever is being measured. */
export type Solver = (attempt: Attempt) => Promise<Solution>;

export const briefsmith: Solver = async ({ task, config, project, signal, workLimit = Infinity }) => {
  let ended: Outcome<string | null> | undefined;
  let work = 0;
  const spent = new AbortController();
  const onEvent: Listener = (event) => {
    if (event.type === "reply" && event.reply.usage) work += workOf(event.reply.usage);
    // The reply that passes the limit is not used.
    if (work > workLimit) spent.abort();
    if (event.type === "run_end") ended = event.outcome;
  };
  const settings = { check: task.check, protect: [...config.protect, ...(task.protect ?? [])] };
  const solution = ({ status, reason, usage, session }: Outcome<string | null>): Solution => ({
    status,
    reason,
    session,
    tokens_in: usage.prompt_tokens,
    tokens_cached: usage.cached_tokens,
    tokens_out: usage.completion_tokens,
  });
  try {
    const options = { ...settings, signal: AbortSignal.any([signal, spent.signal]), onEvent };
    const agent = new CoderAgent(config, project);
    const outcome = await agent.buildProject(task.prompt, options).finally(() => agent.close());
    return {
      ...solution(outcome),
      ...(spent.signal.aborted &&
        outcome.status === "cancelled" && {
          status: "out of work",
          reason: `It passed the limit of ${workLimit} work.`,
        }),
    };
  } catch (error) {
    // An error that belongs to this task is its result. One that would spoil every task stops the benchmark.
    const isDown = error instanceof ServerError && (await diagnose(config, { tryModel: false }))[0]?.state !== "ok";
    if (!ended || isDown) throw error;
    return { ...solution(ended), status: "error" };
  }
};
