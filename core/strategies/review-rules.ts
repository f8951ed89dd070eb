import { canParse } from "../../helpers/code/index.js";
import { isTest } from "../check/test-files.js";
import { writtenFiles } from "../check/written.js";
import type { Ending } from "../outcome.js";
import type { Strategy } from "../project/job.js";
import type { Agenda } from "../solve/assignment.js";
import { Drafting } from "../solve/drafting.js";
import { rulesMissed } from "../solve/rules.js";
import { stage } from "../stage.js";
import { Lead } from "./lead.js";

const ALL_MET = "The model finds each sentence of the brief met.";

/** `review` for a small model: drafts, then each sentence of the brief is held against the code. */
export const reviewByRules: Strategy = async (job, run) => {
  const lead = new Lead(job, run);
  const { assignment, thread } = lead;
  let ending = await lead.work();
  const paths = writtenFiles(job.workbench)
    .map(({ change }) => change.path)
    .filter((path) => canParse(path) && !isTest(path));
  if (ending.status === "failed" || paths.length === 0) return ending;
  const withRemark = (remark: string): Ending => ({ ...ending, reason: `${ending.reason}\n${remark}` });
  let findings = "";
  for (let round = 1; round <= job.project.config.review_rounds && run.steps.left > 0; round++) {
    const { summary } = await stage(run, `review ${round}`, "Reviewing", async () => ({
      state: "done",
      summary: (await rulesMissed(paths, assignment, thread)).join("\n") || ALL_MET,
    }));
    if (summary === ALL_MET) return withRemark("The reviewer found nothing.");
    if (summary === findings) return withRemark(`The reviewer still doubts this: ${findings}`);
    findings = summary;
    const brief = `${job.brief}\n\nThe code is written, but does not yet do this:\n${findings}`;
    const turns = [paths.map((path) => ({ kind: "edit" as const, path, shown: [] }))];
    const agenda: Agenda = { turns, newFiles: [], isMending: false, related: [] };
    const before = { check: job.verifier.last ?? undefined, seconds: 0 };
    const task = { ...assignment, brief, maxDrafts: 1 };
    await new Drafting(task, agenda, thread, before).run();
    const { status, reason } = await job.verifier.assess(thread);
    if (status === "failed" || (ending.status === "verified" && status !== "verified")) ending = { status, reason };
  }
  return findings ? withRemark("The reviewer's last findings were drafted again, and not reviewed.") : ending;
};
