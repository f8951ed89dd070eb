import * as z from "zod";
import { clip } from "../../helpers/tokens.js";
import { readingTools } from "../../tools/index.js";
import { defineTool } from "../../tools/tool.js";
import { excerpt } from "../check/excerpt.js";
import type { Stage } from "../events.js";
import { type Run, Thread } from "../history/thread.js";
import { runLoop } from "../loop.js";
import { diffOf } from "../project/changes.js";
import type { CodingJob, Strategy } from "../project/job.js";
import { choose } from "../solve/choose.js";
import { finished, resultOf, stage } from "../stage.js";
import { makePlan } from "./planner.js";
import { reviewByRules } from "./review-rules.js";

const ROLE =
  "You review a change against its task. Call submit_review with each real fault: a bug, or a part of the task not done. Give no findings if there is none. Ignore style.";
const REVIEW_TOKENS = 400;
const NO_FINDINGS = "No findings.";

/** Planner, coder and reviewer. The check, not the reviewer, has the last word. */
export const review: Strategy = async (job, run) => {
  if (job.isLed(run)) return reviewByRules(job, run);
  const { subtasks, summary } = await makePlan(job, run);
  if (!subtasks) return { status: "failed", reason: summary };
  const code = (name: string | undefined, note: string): Promise<Stage> =>
    stage(run, name ?? "code", name ? "Mending the findings" : "Coding", async () => {
      const attachment = async (thread: Thread): Promise<string> => {
        const { history } = thread.budget(job.brief);
        return `${clip(note, history * 0.3)}\n\n${await job.attachment(thread, job.brief, { share: 0.4 })}`;
      };
      return resultOf(await job.solve(run, { name, attachment }));
    });
  let work = await code(undefined, `The plan:\n${summary}`);
  let remark = "";
  for (
    let round = 1;
    round <= job.project.config.review_rounds && run.steps.left > 0 && job.files().length > 0;
    round++
  ) {
    const findings = await examine(job, run, `review ${round}`);
    if (findings.state !== "done") remark = "The review did not finish.";
    else
      remark =
        findings.summary === NO_FINDINGS
          ? "The reviewer found nothing."
          : "The reviewer's last findings went back to the coder, and were not reviewed again.";
    if (findings.state !== "done" || findings.summary === NO_FINDINGS) break;
    work = await code(
      `fix ${round}`,
      `This is written already. A reviewer found these faults; fix those that are real:\n${findings.summary}`,
    );
  }
  if (work.state !== "done") return { status: "failed", reason: work.summary };
  const { status, reason } = await job.verifier.assess(job.thread(run));
  return { status, reason: `${reason} ${remark}`.trim(), answer: work.summary };
};

function examine(job: CodingJob, run: Run, name: string): Promise<Stage> {
  const { workbench, verifier } = job;
  let verdict: string | undefined;
  const submit = defineTool({
    name: "submit_review",
    description: "Submit the findings",
    schema: z.object({ findings: z.array(z.string()) }),
    run({ findings }) {
      verdict =
        findings
          .filter((each) => each.trim())
          .map((each) => `- ${each}`)
          .join("\n") || NO_FINDINGS;
      return "Submitted.";
    },
  });
  return stage(run, name, "Reviewing", async () => {
    const thread = new Thread(run, {
      name,
      system: job.systemFor(run, ROLE),
      tools: [submit, ...readingTools(workbench)],
    });
    const attachment = async (): Promise<string> => {
      const { history } = thread.budget(job.brief);
      const { reason } = await verifier.assess(thread);
      const output = excerpt(verifier.last?.output ?? "", workbench.workspace.root, history * 0.15);
      return `The change:\n${clip(diffOf(workbench.checkpoint, workbench.workspace), history * 0.55, "Use read_file.")}\n\n${reason}\n${output}`;
    };
    const ending = await runLoop(thread, {
      brief: `The task: ${job.brief}`,
      attachment,
      mustCall: true,
      afterCalls: () => (verdict === undefined ? undefined : finished(verdict)),
      async judge(answer) {
        const namesFault = await choose(
          thread,
          `A reviewer wrote:\n"""\n${clip(answer, REVIEW_TOKENS)}\n"""\n\nDoes that name a fault?`,
          [
            ["The reviewer names a fault", true],
            ["The reviewer finds no fault at all", false],
          ],
        );
        return finished(namesFault ? answer : NO_FINDINGS);
      },
    });
    return resultOf(ending);
  });
}
