import type { Strategy } from "../project/job.js";
import { Lead } from "./lead.js";

const ASK_FOR_TEST = "If you add behaviour, add a test that fails without it.";

/** The program leads a small model. A large one starts in the tool loop. */
export const auto: Strategy = (job, run) => {
  const { verifier, task, brief } = job;
  const lead = new Lead(job, run);
  if (job.isLed(run)) return lead.work();
  const note = verifier.hasTests && task.check?.source !== "user" ? ASK_FOR_TEST : "";
  return lead.toolLoop(note, task.is_new ? undefined : brief);
};
