import { existsSync } from "node:fs";
import { join } from "node:path";
import { clip, estimateTokens, fitTokens } from "../../helpers/tokens.js";
import { someOf } from "../../helpers/words.js";
import type { Stage, Subtask } from "../events.js";
import type { Run } from "../history/thread.js";
import { type Feedback, runLoop } from "../loop.js";
import type { Ending } from "../outcome.js";
import { namedFiles, showFiles } from "../project/attachment.js";
import type { CodingJob, Strategy } from "../project/job.js";
import { applyBlocks } from "../solve/blocks.js";
import { finished, resultOf, stage } from "../stage.js";
import { Lead } from "./lead.js";
import { makePlan } from "./planner.js";

/** One or two sentences. */
const SUMMARY_TOKENS = 60;

/** Plans, does each subtask in a fresh context, then checks the whole and answers. */
export const plan: Strategy = async (job, run) => {
  if (job.isLed(run)) {
    const lead = new Lead(job, run);
    return lead.work({ build: (intent) => lead.build(intent, job.project.config.max_subtasks) });
  }
  const { subtasks, summary } = await makePlan(job, run);
  if (!subtasks) return { status: "failed", reason: summary };
  const results = await schedule(subtasks, run, (subtask, needed, ownRun) => execute(job, ownRun, subtask, needed));
  const inState = (state: Stage["state"]): Subtask[] => subtasks.filter(({ id }) => results.get(id)?.state === state);
  const [failed, blocked] = [inState("failed"), inState("blocked")];
  if (failed.length > 0) {
    const reasons = failed.map(({ id }) => `Subtask ${id} failed: ${results.get(id)?.summary}`);
    const held = someOf(blocked.map(({ id }) => id));
    return {
      status: "failed",
      reason: `${reasons.join(" ")}${held && ` That blocked ${held}.`} Resuming tries those again.`,
    };
  }
  return job.solve(run, {
    mustCall: false,
    async attachment(thread) {
      const { feedback, reason } = await job.verifier.assess(thread);
      const work = summaries([...results.values()], job.project.config.plan_summaries_share * run.client.window);
      return `The work so far:\n${work}\n\n${feedback ?? `${reason} Say in one or two sentences what was built.`}`;
    },
  });
};

/** Runs subtasks as soon as what they need is done, no other one holds their files, and the server has a slot. */
async function schedule(
  subtasks: readonly Subtask[],
  run: Run,
  act: (subtask: Subtask, needed: Stage[], run: Run) => Promise<Stage>,
): Promise<Map<string, Stage>> {
  const results = new Map<string, Stage>();
  const running = new Map<Subtask, Promise<unknown>>();
  const broken = new AbortController();
  const ownRun = { ...run, signal: AbortSignal.any([run.signal, broken.signal]) };
  const isOpen = ({ id }: Subtask): boolean => !results.has(id);
  do {
    for (const [index, subtask] of subtasks.entries()) {
      if (!isOpen(subtask) || running.has(subtask) || ownRun.signal.aborted) continue;
      const needed = subtask.needs.flatMap((id) => results.get(id) ?? []);
      const obstacle = needed.find(({ state }) => state !== "done");
      const sharesFile = subtasks
        .slice(0, index)
        .some((earlier) => isOpen(earlier) && earlier.files.some((file) => subtask.files.includes(file)));
      if (obstacle) {
        const result: Stage = {
          type: "stage",
          name: nameOf(subtask),
          state: "blocked",
          summary: `It needs ${obstacle.name}.`,
        };
        run.session.emit(result);
        results.set(subtask.id, result);
      } else if (needed.length === subtask.needs.length && !sharesFile && running.size < (run.client.info.slots ?? 1)) {
        const work = act(subtask, needed, ownRun).then(
          (result) => results.set(subtask.id, result),
          (error: unknown) => broken.abort(error),
        );
        running.set(
          subtask,
          work.finally(() => running.delete(subtask)),
        );
      }
    }
    if (running.size > 0) await Promise.race(running.values());
  } while (running.size > 0 || (subtasks.some(isOpen) && !ownRun.signal.aborted));
  ownRun.signal.throwIfAborted();
  return results;
}

const nameOf = ({ id }: Subtask): string => `subtask ${id}`;

function summaries(stages: readonly Stage[], maxTokens: number): string {
  return stages.map(({ summary }) => `- ${fitTokens(summary, maxTokens / stages.length - 2)}`).join("\n");
}

function execute(job: CodingJob, run: Run, subtask: Subtask, needed: Stage[]): Promise<Stage> {
  const { workbench } = job;
  const { plan_task_share, plan_summaries_share, plan_files_share } = job.project.config;
  const { window } = run.client;
  return stage(run, nameOf(subtask), subtask.task, async () => {
    const thread = job.thread(run, nameOf(subtask));
    const whole = clip(job.brief, plan_task_share * window);
    if (whole !== job.brief)
      thread.notice("cut", "The subtask sees only the start and end of the brief; plan_task_share sets how much.");
    const own = `${subtask.task}${subtask.files.length ? `\nFiles: ${subtask.files.join(", ")}` : ""}`;
    const done = needed.length ? [`Already done:\n${summaries(needed, plan_summaries_share * window)}`] : [];
    const brief = [`The whole task: ${whole}`, ...done, `Do only this part: ${own}`].join("\n\n");
    let wasTold = false;
    const judge = async (answer: string): Promise<Ending | Feedback> => {
      await applyBlocks(answer, { wanted: subtask.files, existing: [], isOpen: false }, workbench, thread);
      const hasFile =
        subtask.files.length === 0 ||
        subtask.files.some(
          (path) => existsSync(join(workbench.workspace.root, path)) || workbench.checkpoint.change(path),
        );
      if (hasFile) return finished(answer);
      if (wasTold) return { status: "failed", reason: `It wrote none of ${someOf(subtask.files)}.` };
      wasTold = true;
      return { feedback: `Write ${someOf(subtask.files)} now, with write_file.`, mustCall: true };
    };
    const attachment = async (): Promise<string> => {
      const room = Math.min(plan_files_share * window, thread.budget(brief).history * 0.6);
      return (await showFiles(namedFiles(subtask.files, [], workbench), workbench, room)).join("\n\n");
    };
    const result = resultOf(await runLoop(thread, { brief, attachment, judge, mustCall: true }));
    if (result.state !== "done") return result;
    const isLong = estimateTokens(result.summary) > SUMMARY_TOKENS;
    const summary = isLong ? await thread.condense(result.summary, SUMMARY_TOKENS) : result.summary;
    return { ...result, summary: subtask.files.length ? `${someOf(subtask.files, 4)}: ${summary}` : summary };
  });
}
