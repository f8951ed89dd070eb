import { shellQuote, someOf } from "../../helpers/words.js";
import { workspaceTools } from "../../tools/index.js";
import type { Tool } from "../../tools/tool.js";
import type { Workbench } from "../../tools/workbench.js";
import { findRunCommand } from "../check/detect.js";
import { shortCommand } from "../check/verdict.js";
import { Verifier } from "../check/verifier.js";
import { listSkills } from "../context-loader.js";
import type { Findings, Job } from "../conversation.js";
import type { Intent, TaskStart } from "../events.js";
import { type Run, Thread, type ThreadOptions } from "../history/thread.js";
import { runLoop } from "../loop.js";
import type { Ending } from "../outcome.js";
import { describeIntent, readIntent } from "../solve/intent.js";
import { asksToMend } from "../solve/mending.js";
import { OutsideTools } from "../toolbox/outside.js";
import type { Toolbox } from "../toolbox/toolbox.js";
import { attachmentFor } from "./attachment.js";
import { isEmptyFolder } from "./folder.js";
import { Judge } from "./judge.js";
import { instructionsFor } from "./nested-instructions.js";
import type { Project } from "./project.js";

const INTENT_STAGE = "brief";
/** A small model searches for a whole phrase, finds nothing, and gives up. */
const SEARCH_ADVICE = "If you search, search for one word only, such as a name.";

/** A way to work through a task. */
export type Strategy = (job: CodingJob, run: Run) => Promise<Ending>;

export interface SolveOptions {
  /** Names a fresh context. With none, the conversation's own is used. */
  name?: string;
  tools?: readonly Tool[];
  mustCall?: boolean;
  /** A quick check follows each reply that changed files. */
  checksEachChange?: boolean;
  /** Goes with the brief, in place of the layout and the files that it names. */
  attachment?(thread: Thread): Promise<string>;
}

export interface JobStart {
  brief: string;
  task: TaskStart;
  resumed?: true;
  /** Something that the model should know before it starts. */
  news?: string;
  toolbox?: Toolbox;
}

/** One task in a project: a brief, worked on and then checked. */
export class CodingJob implements Job<string> {
  readonly start: Job<string>["start"];
  readonly brief: string;
  readonly task: TaskStart;
  readonly verifier: Verifier;
  private readonly news: string;
  private readonly tools: readonly Tool[];
  private readonly outside: OutsideTools;
  /** The workspace's files at the start, which hold until something changes. */
  private listing: { stamp: string; files: Promise<string[] | undefined> } | undefined;

  constructor(
    readonly project: Project,
    readonly workbench: Workbench,
    private readonly strategy: Strategy,
    { brief, task, resumed, news = "", toolbox }: JobStart,
  ) {
    const { config, instructions, workspace } = project;
    const skillCheck = (): string | undefined => instructions.skills.findLast(({ check }) => check)?.check;
    [this.brief, this.task, this.news] = [brief, task, news];
    this.start = { brief, workspace: workspace.root, task, resumed };
    this.tools = workspaceTools(workbench);
    this.outside = new OutsideTools(toolbox, brief);
    this.verifier = new Verifier({
      workbench,
      config,
      task,
      brief,
      skillCheck,
      runCommand: () => this.runCommand(task.is_new),
      asksToMend: (failure, thread) => asksToMend(brief, failure, thread),
    });
  }

  prepare(): void {
    if (this.task.is_new || this.start.resumed) return;
    const { workspace, stamp } = this.workbench;
    this.listing = { stamp, files: workspace.list().catch(() => undefined) };
  }

  async work(run: Run): Promise<Ending> {
    const { project, verifier } = this;
    await this.outside.open(run, this.tools, project.workspace.root);
    const { cut } = project.instructions.system(run.client.info.window);
    const thread = this.thread(run);
    if (cut.length > 0 && thread.history.messages.length === 0) {
      thread.notice("cut", `Only the start of ${someOf(cut)} fits the window's share for it.`);
    }
    thread.requireRoom(this.brief);
    // Where the program leads, it may have a skill to choose first.
    if (!this.isLed(run)) await project.start(this.workbench, run.session);
    const ending = await this.strategy(this, run);
    // Whatever ended the work, the outcome shows how the check stands.
    if (ending.status === "failed" && this.files().length > 0) await verifier.assess(thread);
    const concluded = await verifier.conclude(ending, thread);
    const isAllOutside = concluded.status === "unverified" && this.knownIntent(run)?.tool && this.files().length === 0;
    return isAllOutside ? { ...concluded, reason: "Nothing checks what tools from outside do." } : concluded;
  }

  /** The model is asked for drafts of code, and gets the tools only when those fail. */
  isLed({ client }: Run): boolean {
    const { strategy, max_drafts } = this.project.config;
    return strategy !== "direct" && max_drafts > 0 && !client.info.is_large;
  }

  /** What the brief asks for. It is settled once, when it is first needed, and logged. */
  async intent(run: Run, mustChange = false, isMending?: () => Promise<boolean>): Promise<Intent> {
    const { brief, workbench, project, task } = this;
    let intent = this.knownIntent(run);
    if (!intent) {
      const named = project.instructions.skills;
      const available = task.is_new ? listSkills(project.config) : [];
      const files = task.is_new ? [] : await this.list(run.signal);
      const tool = await this.outside.neededFirst(this.tools, this.thread(run));
      intent = tool
        ? { kind: "command", files: [], tool }
        : await readIntent(
            { brief, workbench, files, isNew: task.is_new, mustChange, isMending, named, available },
            this.thread(run),
          );
      // A chosen skill is of use only before any file is written, which is when a leading program asks.
      if (!isEmptyFolder(workbench.workspace.root) || !this.isLed(run)) delete intent.skill;
      run.session.emit({ type: "stage", name: INTENT_STAGE, state: "done", summary: describeIntent(intent), intent });
    }
    if (intent.skill) project.adopt(intent.skill);
    this.verifier.mustWrite = intent.kind === "build";
    return intent;
  }

  knownIntent({ session }: Run): Intent | undefined {
    return session.stages.get(INTENT_STAGE)?.intent;
  }

  /** Works on the whole brief in one context, until the check is satisfied. */
  async solve(run: Run, { name, tools, attachment, mustCall, checksEachChange }: SolveOptions = {}): Promise<Ending> {
    const { brief } = this;
    const first = name ? undefined : this.knownIntent(run)?.tool;
    const thread = this.thread(run, name, tools, await this.outside.startingWith(first, tools ?? this.tools, run));
    const kind = this.knownIntent(run)?.kind;
    const judge = new Judge(
      {
        brief,
        workbench: this.workbench,
        verifier: this.verifier,
        intent: () => this.intent(run),
        list: () => this.list(run.signal),
      },
      thread,
    );
    const ending = await runLoop(thread, {
      brief,
      attachment: async () =>
        `${this.news}\n\n${await (attachment?.(thread) ?? this.attachment(thread, brief))}\n\n${first ? SEARCH_ADVICE : ""}`.trim(),
      mustCall: mustCall ?? (kind !== undefined && kind !== "question"),
      judge: (answer) => judge.answer(answer),
      afterCalls: async () => {
        const verdict = checksEachChange ? await judge.change() : undefined;
        if (verdict && "status" in verdict) return verdict;
        const { history } = thread;
        const instructions = instructionsFor(
          history.lastPaths(),
          this.workbench.workspace,
          run.client.window,
          history.messages,
        );
        return instructions
          ? { feedback: `${instructions}\n\n${verdict?.feedback ?? "Go on with the task."}` }
          : verdict;
      },
    });
    return judge.ending(ending);
  }

  /** A context with the project's system message. */
  thread(run: Run, name?: string, tools: readonly Tool[] = this.tools, offer = this.outside.beside(tools)): Thread {
    const progress = (): string => {
      const changed = this.files();
      const read = [...run.session.history(name).filesRead].filter((path) => !changed.includes(path)).reverse();
      const lists = Object.entries({ changed, read }).filter(([, paths]) => paths.length > 0);
      return lists.map(([what, paths]) => `Files ${what}: ${someOf(paths, 12)}`).join("\n");
    };
    return new Thread(run, { name, system: this.systemFor(run), ...offer, progress });
  }

  /** A `role` takes the place of the coder skill. */
  systemFor(run: Run, role?: string): ThreadOptions["system"] {
    const { parts } = this.project.instructions.system(run.client.info.window);
    return role ? parts.with(0, { name: "the role", text: role }) : parts;
  }

  /** The workspace's files as they are now. */
  async list(signal: AbortSignal): Promise<string[]> {
    const known = this.listing?.stamp === this.workbench.stamp ? await this.listing.files : undefined;
    return known ?? this.workbench.workspace.list(".", signal);
  }

  /** The layout, and the files that a text names or else the best code for some words, in a share of the thread's room. */
  async attachment(
    thread: Thread,
    text: string,
    { share = 0.6, words }: { share?: number; words?: string } = {},
  ): Promise<string> {
    if (isEmptyFolder(this.workbench.workspace.root)) return "";
    const files = await this.list(thread.signal);
    const maxTokens = thread.budget(this.brief).history * share;
    const shown = await attachmentFor({ text, words, files, maxTokens }, this.workbench, thread);
    // Drafts get this from the skill's frame and harness.
    const skill = this.project.instructions.skills.findLast(({ harness }) => harness);
    const isUnstarted = skill && this.task.is_new && this.files().length === 0;
    return isUnstarted
      ? `${shown}\n\nUnless the task names it, the program is ${skill.writes}. Write tests for it too.`
      : shown;
  }

  describe({ status, reason, answer, is_answer, run = this.runCommand() ?? null }: Ending): Findings<string> {
    const { root } = this.workbench.workspace;
    const files = this.files();
    const summary = [
      // After a failure, the model's claim that all is well would only mislead.
      status !== "failed" && answer,
      files.length > 0 && `Files: ${someOf(files, 12)}.`,
      !is_answer && reason,
      run && `Run it: cd ${shellQuote(root)} && ${run}`,
    ];
    return { summary: summary.filter(Boolean).join("\n"), workspace: root, files, check: this.verifier.last, run };
  }

  unfinished(): string | undefined {
    const check = this.verifier.last;
    if (this.files().length === 0 || !check || check.passed) return undefined;
    return `The work is unfinished: its check (${shortCommand(check)}) failed when it last ran.`;
  }

  private runCommand(orModule = false): string | undefined {
    const files = this.files();
    const ofSkill = this.project.instructions.skills.findLast(({ run }) => run)?.run;
    return (
      (files.length > 0 &&
        (ofSkill ?? findRunCommand(this.workbench.workspace.root, files, { isNew: this.task.is_new, orModule }))) ||
      undefined
    );
  }

  hashes(): Record<string, string | null> {
    return Object.fromEntries(this.workbench.checkpoint.files().map(({ path, after }) => [path, after?.hash ?? null]));
  }

  files(): string[] {
    return this.workbench.checkpoint.files().map(({ path }) => path);
  }
}
