import { writeFile } from "../../tools/write-file.js";
import { textFormat } from "../formats/text.js";
import { type Run, Thread } from "../history/thread.js";
import { runLoop } from "../loop.js";
import type { Ending } from "../outcome.js";
import { namedFiles, pathsIn, showFiles } from "../project/attachment.js";
import { codeBlocksAsWrites, newFilesIn } from "../project/code-blocks.js";
import type { CodingJob } from "../project/job.js";
import { finished, type Strategy, stage } from "./stage.js";

const ROLE = "You are a coding agent. Write the file that is asked for, whole, in one code block.";
/** A second draft at the usual low temperature would mostly repeat the first. */
const REDRAFT_TEMPERATURE = 0.7;

/** One context, until the check passes. Where drafts are likelier to work, they come first. */
export const direct: Strategy = async (job, run) => (await tryDrafts(job, run)) ?? job.solve(run);

/**
 * A model that was not trained for tools is only distracted by them, and seldom mends its own code. So when the task
 * is one new file and a check can judge it, the model is simply asked for that file, afresh each time.
 */
async function tryDrafts(job: CodingJob, run: Run): Promise<Ending | undefined> {
  const { max_drafts, temperature, tool_format } = job.project.config;
  const { native_tools, tool_training = native_tools } = run.client.info;
  const [path, ...others] = newFilesIn(job.brief, job.bench, job.files());
  if (tool_training || tool_format !== "auto" || !job.task.check || !path || others.length > 0) return undefined;
  for (let number = 1; number <= max_drafts && run.steps.left > 0 && !run.session.history().hasBrief; number++) {
    const name = `draft ${number}`;
    if (run.session.stages.get(name)?.state === "failed") continue;
    let ending: Ending | undefined;
    await stage(run, name, `Asking for ${path} with no tools`, async () => {
      await draft(
        job,
        { ...run, temperature: number > 1 ? Math.max(temperature, REDRAFT_TEMPERATURE) : temperature },
        name,
        path,
      );
      if (!job.files().includes(path)) return { state: "failed", summary: `The reply did not hold ${path}.` };
      const { status, reason } = await job.verifier.assess(job.thread(run, name));
      if (status !== "failed") ending = { status, reason };
      return { state: ending ? "done" : "failed", summary: reason };
    });
    if (ending) return ending;
  }
  return undefined;
}

async function draft(job: CodingJob, run: Run, name: string, path: string): Promise<void> {
  const { bench, brief } = job;
  const format = { ...textFormat, system: (text: string) => text };
  // What follows the code block is explanation, and takes longer than the code.
  const isEnough = (text: string): boolean =>
    text.endsWith("\n") && codeBlocksAsWrites(text.replace(/^<think>.*?<\/think>/s, ""), [path]) !== undefined;
  const steps = { left: 1, most: 1 };
  const thread = new Thread(
    { ...run, format, steps },
    { name, system: job.systemFor(run, ROLE), tools: [writeFile(bench)], isEnough },
  );
  const shown = namedFiles(pathsIn(brief), [], bench).filter((file) => file !== path);
  run.steps.left--;
  await runLoop(thread, {
    brief,
    attachment: () => showFiles(shown, bench, thread.budget(brief).history * 0.6).join("\n\n"),
    rescue: (content) => codeBlocksAsWrites(content, [path], job.files().includes(path)),
    ending: () => finished(),
    judge: () => finished(),
  });
}
