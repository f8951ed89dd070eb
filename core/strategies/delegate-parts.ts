import { someOf } from "../../helpers/words.js";
import type { Subtask } from "../events.js";
import type { Run, Thread } from "../history/thread.js";
import { asTurns } from "../history/turns.js";
import type { Ending } from "../outcome.js";
import type { CodingJob, Strategy } from "../project/job.js";
import { stage } from "../stage.js";
import { auto } from "./auto.js";
import { runChild } from "./child.js";
import { Lead } from "./lead.js";

const ROLE = "List the separate programs that a request asks for, one a line. Copy all that it says of each.";
const SHOTS: [string, string][] = [
  [
    "Two Python tools for my shed: one says how much paint a wall needs (3 and 4 gives 1.2), and one lists my tools. Also a web page about the shed.",
    "- A Python tool that says how much paint a wall needs (3 and 4 gives 1.2).\n- A Python tool that lists my tools.\n- A web page about my shed.",
  ],
  [
    "A Node tool to add books, list them and remove one. It saves them.",
    "- A Node tool to add books, list them and remove one. It saves them.",
  ],
];

/** `delegate` for a small model: each program that a brief asks for goes to a child, which runs `auto`. */
export const delegateParts: Strategy = async (job, run) => {
  const { max_depth, max_subtasks } = job.project.config;
  const lead = new Lead(job, run);
  if (!job.task.is_new || max_depth === 0) return lead.work();
  const { subtasks } = await stage(run, "plan", "Splitting the brief", async () => {
    const parts = await partsOf(job.brief, lead.thread);
    if (parts.length < 2 || parts.length > max_subtasks) return { state: "done", summary: "It stays one task." };
    const subtasks = parts.map((task, index) => ({ id: `task_${index + 1}`, task, needs: [], files: [] }));
    return { state: "done", summary: subtasks.map(({ id, task }) => `${id}: ${task}`).join("\n"), subtasks };
  });
  if (!subtasks) return lead.work();
  const endings: Ending[] = [];
  for (const subtask of subtasks) endings.push(await endingOf(subtask, job, run));
  const worst = (["failed", "unverified"] as const).find((each) => endings.some(({ status }) => status === each));
  const reason = endings.map((each) => each.reason).join("\n");
  return { status: worst ?? "verified", reason, run: endings.find((each) => each.run)?.run ?? null };
};

async function partsOf(brief: string, thread: Thread): Promise<string[]> {
  const reply = await thread.replyTo(
    [{ role: "system", content: ROLE }, ...asTurns(SHOTS), { role: "user", content: brief }],
    { maxTokens: 100 + brief.length / 2, temperature: 0, stop: ["\n\n"] },
  );
  return reply.finish === "length" ? [] : [...new Set(reply.content.match(/(?<=^- ).+/gm))];
}

async function endingOf({ id: name, task }: Subtask, job: CodingJob, run: Run): Promise<Ending> {
  const known = run.session.stages.get(name);
  if (known?.state === "done")
    return {
      status: known.summary.startsWith("verified") ? "verified" : "unverified",
      reason: `${name}/ is ${known.summary}`,
    };
  if (run.steps.left < 2) return { status: "failed", reason: `No steps were left for ${name}/. Resume, to go on.` };
  const { result, reverted } = await runChild(job, run, { name, task, strategy: auto });
  if (reverted.length > 0)
    return { status: "failed", reason: `${name}/ changed the read-only ${someOf(reverted, 3)}.` };
  const status = result.status === "cancelled" ? "failed" : result.status;
  const start = result.run && `cd ${name} && ${result.run}`;
  return { status, reason: `${name}/ is ${status}. ${result.reason}${start ? `\nRun it: ${start}` : ""}`, run: start };
}
