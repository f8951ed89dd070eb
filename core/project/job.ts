import { shellQuote, someOf } from "../../helpers/words.js";
import { workspaceTools } from "../../tools/index.js";
import type { Tool } from "../../tools/tool.js";
import type { Workbench } from "../../tools/workbench.js";
import { findRunCommand } from "../check/detect.js";
import { Verifier } from "../check/verifier.js";
import type { Findings, Job } from "../conversation.js";
import type { TaskStart } from "../events.js";
import { type Run, Thread } from "../history/thread.js";
import { type Feedback, runLoop } from "../loop.js";
import type { Ending } from "../outcome.js";
import { attachmentFor } from "./attachment.js";
import { codeBlocksAsWrites, QUESTION } from "./code-blocks.js";
import { isEmptyFolder } from "./folder.js";
import type { Project } from "./project.js";

const CLAIM = /```|<result>|\b(created|wrote|written|saved|updated|fixed|added|changed)\b/i;

/** One task in a project: a brief, worked on and then checked. */
export class CodingJob implements Job<string> {
  readonly start: Job<string>["start"];
  readonly verifier: Verifier;
  private hasDoubted = false;

  constructor(
    readonly project: Project,
    readonly bench: Workbench,
    readonly brief: string,
    readonly task: TaskStart,
    resumed?: true,
    /** Something that the model should know before it starts. */
    private readonly news = "",
  ) {
    const { config, instructions, workspace } = project;
    const skillCheck = instructions.skills.findLast(({ check }) => check)?.check;
    this.start = { brief, workspace: workspace.root, task, resumed };
    this.verifier = new Verifier({ bench, config, task, skillCheck });
  }

  async work(run: Run): Promise<Ending> {
    const { bench, brief, verifier } = this;
    const thread = this.thread(run);
    thread.requireRoom(brief);
    await this.project.start(bench);
    const isUnderWay = this.start.resumed && thread.history.hasBrief;
    return runLoop(thread, {
      ...(!isUnderWay && { brief, attachment: `${this.news}\n\n${await this.attachment(thread, brief)}`.trim() }),
      mustCall: this.task.is_new && !isUnderWay,
      judge: (answer) => this.doubt(answer, thread) ?? verifier.judge(answer, thread),
      rescue: (content) => codeBlocksAsWrites(content, brief, bench),
    });
  }

  /** A context with the project's system message. */
  thread(run: Run, name?: string, tools: readonly Tool[] = workspaceTools(this.bench)): Thread {
    const { parts, cut } = this.project.instructions.system(run.client.info.window);
    const progress = (): string => (this.files().length ? `Files changed: ${someOf(this.files(), 12)}` : "");
    const thread = new Thread(run, { name, system: parts, tools, progress });
    if (cut.length > 0 && !name && thread.history.messages.length === 0) {
      thread.notice("cut", `Only the start of ${someOf(cut)} fits the window's share for it.`);
    }
    return thread;
  }

  async attachment(thread: Thread, brief: string): Promise<string> {
    const { workspace } = this.bench;
    if (isEmptyFolder(workspace.root)) return "";
    const files = await workspace.list(".", thread.signal);
    const isFirst = thread.history.messages.length === 0;
    return attachmentFor(brief, files, isFirst, this.bench, thread.budget(brief).history * 0.6);
  }

  describe({ status, reason, answer }: Ending): Findings<string> {
    const { root } = this.bench.workspace;
    const files = this.files();
    const skillRun = this.project.instructions.skills.findLast(({ run }) => run)?.run;
    const run = (files.length > 0 && (skillRun ?? findRunCommand(root, files))) || null;
    const summary = [
      // After a failure, the model's claim that all is well would only mislead.
      status !== "failed" && answer,
      files.length > 0 && `Files: ${someOf(files, 12)}.`,
      reason,
      run && `Run it: cd ${shellQuote(root)} && ${run}`,
    ];
    return { summary: summary.filter(Boolean).join("\n"), workspace: root, files, check: this.verifier.last, run };
  }

  hashes(): Record<string, string | null> {
    return Object.fromEntries(this.bench.checkpoint.files().map(({ path, after }) => [path, after?.hash ?? null]));
  }

  /** A model that shows or claims a change, and has made none, is told so once. */
  private doubt(answer: string, thread: Thread): Feedback | undefined {
    if (
      this.hasDoubted ||
      this.task.is_new ||
      this.files().length > 0 ||
      QUESTION.test(this.brief) ||
      !CLAIM.test(answer)
    )
      return undefined;
    this.hasDoubted = true;
    thread.notice("retry", "The reply speaks of a change, but no file has changed. The model was told.");
    return {
      feedback: "No file has changed. Make the change with write_file or patch_file, or say that none is needed.",
    };
  }

  private files(): string[] {
    return this.bench.checkpoint.files().map(({ path }) => path);
  }
}
