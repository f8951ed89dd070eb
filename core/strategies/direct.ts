import { tryDrafts } from "./drafts.js";
import type { Strategy } from "./stage.js";

/** One context, until the check passes. Where drafts are likelier to work, they come first. */
export const direct: Strategy = async (job, run) => (await tryDrafts(job, run)) ?? job.solve(run);
