import { linesOf } from "../../helpers/diff.js";
import { unlessRefused } from "../../helpers/errors.js";
import { clip } from "../../helpers/tokens.js";
import { someOf } from "../../helpers/words.js";
import { writeFile } from "../../tools/write-file.js";
import { excerpt } from "../check/excerpt.js";
import { isTest } from "../check/goalposts.js";
import { textFormat } from "../formats/text.js";
import { type Run, Thread } from "../history/thread.js";
import { runLoop } from "../loop.js";
import type { Ending } from "../outcome.js";
import { namedFiles, pathsIn, showFiles } from "../project/attachment.js";
import { asWrites, type Block, blocksIn, isFileName, newFilesIn, QUESTION } from "../project/code-blocks.js";
import type { CodingJob } from "../project/job.js";
import { isFragment, splice } from "../project/splice.js";
import { finished, stage } from "./stage.js";

const ONE_FILE = "You are a coding agent. Write the file that is asked for, whole, in one code block.";
const FILES =
  "You are a coding agent. Write each file whole, in a Markdown code block of its own, under its name. Explain nothing.";
/** A second draft at the usual low temperature would mostly repeat the first. */
const REDRAFT_TEMPERATURE = 0.7;
const NEEDS_TOOLS = /^\W*(please )?(delete|install|move|rename|run)\b/i;
const REPAIR = /\b(fix|fail|bug|broken)/i;
/** A project of so few files is shown whole when the brief names none. */
const SMALL_PROJECT = 4;

/** What the model is asked for. */
interface Order {
  /** The files that it is to write or change, as far as the brief or the skills tell. */
  wanted: string[];
  /** No other file is needed. */
  isComplete: boolean;
  shown: string[];
}

/** The file that is the whole task, if one is. */
const soleOf = ({ wanted, isComplete }: Order): string | undefined =>
  isComplete && wanted.length === 1 ? wanted[0] : undefined;

/**
 * A model that was not trained for tools ignores them, and answers in code blocks. So it is simply asked for the files,
 * each time in a fresh context, until the check passes. Returns nothing if the task is left to the tools.
 */
export async function tryDrafts(job: CodingJob, run: Run): Promise<Ending | undefined> {
  const { max_drafts, temperature, tool_format } = job.project.config;
  const { native_tools, tool_training = native_tools } = run.client.info;
  const order = tool_training || tool_format !== "auto" ? undefined : await orderFor(job, run);
  if (!order) return undefined;
  for (let number = 1; number <= max_drafts && run.steps.left > 0 && !run.session.history().hasBrief; number++) {
    const name = `draft ${number}`;
    if (run.session.stages.get(name)?.state === "failed") continue;
    const heated = { ...run, temperature: number > 1 ? Math.max(temperature, REDRAFT_TEMPERATURE) : temperature };
    const files = someOf(order.wanted) || "the files";
    let ending: Ending | undefined;
    await stage(run, name, `Asking for ${files} with no tools`, async () => {
      await draft(job, heated, name, order);
      if (job.files().length === 0) return { state: "failed", summary: `The reply changed no file.` };
      const { status, reason, feedback } = await job.verifier.assess(job.thread(run, name));
      if (!feedback) ending = { status, reason };
      return { state: status === "failed" ? "failed" : "done", summary: reason };
    });
    if (ending) return ending;
  }
  return undefined;
}

async function orderFor(job: CodingJob, run: Run): Promise<Order | undefined> {
  const { bench, brief, task, project } = job;
  const { workspace } = bench;
  if (QUESTION.test(brief) || NEEDS_TOOLS.test(brief)) return undefined;
  const files = await workspace.list(".", run.signal);
  const fresh = newFilesIn(brief, bench, job.files());
  const named = namedFiles(pathsIn(brief), files, bench).filter((path) => !fresh.includes(path));
  const isVague = fresh.length + named.length === 0 && !task.is_new && files.length <= SMALL_PROJECT;
  const shown = isVague ? namedFiles(files, [], bench) : named;
  const changeable = shown.filter((path) => isFileName(path) && !isTest(path) && !workspace.policy.isReadOnly(path));
  const bytes = changeable.reduce((sum, path) => sum + workspace.file(path).stats.size, 0);
  // At three bytes or so a token, files of this size can be both shown and written again.
  const wanted = fresh.length > 0 || bytes > run.client.window * 0.8 ? fresh : changeable;
  if (wanted.length === 0) {
    const told = pathsIn(project.instructions.skills.map(({ text }) => text).join("\n")).filter(isFileName);
    return task.is_new ? { wanted: told, isComplete: told.length > 0, shown } : undefined;
  }
  const wantsTests = !task.check && /\btests?\b/i.test(brief) && !wanted.some(isTest);
  const tests = wantsTests ? fresh.slice(0, 1).flatMap(testFileFor) : [];
  const mayNeedMore = project.config.skills.length > 0 || changeable.some((path) => !wanted.includes(path));
  return { wanted: [...wanted, ...tests], isComplete: task.check !== null || !mayNeedMore, shown };
}

function testFileFor(path: string): string[] {
  if (path.endsWith(".py")) return [path.replace(/[^/]+$/, "test_$&")];
  return /\.[cm]?js$/.test(path) ? [path.replace(/\.\w+$/, ".test$&")] : [];
}

/** Such a model seldom mends its own logic, so a sole file is asked for afresh. Several are too slow to write again. */
async function draft(job: CodingJob, run: Run, name: string, order: Order): Promise<void> {
  const { bench, brief } = job;
  const { wanted, isComplete } = order;
  const sole = soleOf(order);
  const written = sole ? [] : namedFiles(job.files(), [], bench);
  const blocksOf = (content: string): Block[] =>
    blocksIn(content, [...new Set([...wanted, ...written])], job.task.is_new)
      .filter(({ path }) => !sole || path === sole)
      .flatMap((block) => asWholeFile(block, job, sole !== undefined) ?? []);
  // What follows the last file is explanation, and takes longer than the code.
  const isEnough = (text: string): boolean => {
    if (!isComplete || !/```\s*\n$/.test(text)) return false;
    const given = blocksOf(text.replace(/^<think>.*?<\/think>/s, "")).map(({ path }) => path);
    return wanted.every((path) => given.includes(path));
  };
  const thread = new Thread(
    { ...run, format: { ...textFormat, system: (text) => text }, steps: { left: 1, most: 1 } },
    { name, system: job.systemFor(run, sole ? ONE_FILE : FILES), tools: [writeFile(bench)], isEnough },
  );
  const original = sole && bench.checkpoint.original(bench.checkpoint.change(sole))?.toString();
  if (sole && original !== undefined) {
    bench.write(bench.workspace.locate(sole, "write"), bench.workspace.read(sole), original);
    thread.notice("retry", `${sole} is as it was before the task, for a fresh draft.`);
  }
  run.steps.left--;
  await runLoop(thread, {
    brief,
    attachment: () => attachmentFor(job, thread, order, written),
    rescue: (content) => asWrites(blocksOf(content), true),
    ending: () => finished(),
    judge: () => finished(),
  });
}

/** The files, and then what to do with them: left to itself, the model copies what it saw last. */
async function attachmentFor(job: CodingJob, thread: Thread, order: Order, written: string[]): Promise<string> {
  const { bench, brief, verifier } = job;
  const { wanted, shown } = order;
  const { history } = thread.budget(brief);
  const changing = wanted.filter((path) => shown.includes(path));
  let failure = written.length > 0 ? (await verifier.assess(thread)).feedback : undefined;
  if (!failure && changing.length > 0 && REPAIR.test(brief) && (await verifier.testsFail(thread))) {
    failure = `The tests fail:\n${excerpt(verifier.last?.output ?? "", bench.workspace.root, history * 0.25)}`;
  }
  const files = showFiles([...new Set([...shown, ...written])], bench, history * (failure ? 0.65 : 0.8));
  let ask = soleOf(order) || wanted.length === 0 ? "" : `Write ${wanted.join(", ")}.`;
  if (changing.length > 0) ask = `Write ${wanted.join(", ")} with this change: ${clip(brief, history * 0.1)}`;
  if (written.length > 0) ask = "Write only the files that have to change.";
  return [...files, failure && clip(failure, history * 0.3), ask].filter(Boolean).join("\n\n");
}

/** A block for a file that exists may be only a part of it, which must not replace the rest. */
function asWholeFile({ path, code }: Block, { bench }: CodingJob, isAfresh: boolean): Block | undefined {
  const old = unlessRefused(() => bench.workspace.read(path));
  const isOwn = bench.checkpoint.change(path)?.before === null;
  const whole =
    !old?.trim() || (isOwn && (isAfresh || !isFragment(linesOf(old), linesOf(code)))) ? code : splice(old, code);
  return whole === undefined ? undefined : { path, code: whole };
}
