import { CoderAgent } from "../../core/agent.js";
import { listSkills } from "../../core/context-loader.js";
import type { RunOptions } from "../../core/conversation.js";
import type { AgentEvent } from "../../core/events.js";
import type { Outcome } from "../../core/outcome.js";
import { MOST_FILES, namedFiles } from "../../core/project/attachment.js";
import { localSkills } from "../../core/project/instructions.js";
import { ToolError, UsageError, unknownName, unlessRefused } from "../../helpers/errors.js";
import { maskKeys } from "../../helpers/keys/mask.js";
import { fenced } from "../../helpers/markdown.js";
import { clip } from "../../helpers/tokens.js";
import { firstSentence, shorten, someOf, visible } from "../../helpers/words.js";
import { loadConfig } from "../cli/configure.js";
import type { Flags } from "../cli/flags.js";
import { consent, interruptible, showing, watch } from "../cli/watch.js";
import { colourDiff, paint } from "../terminal/style.js";
import { undoSummary } from "../terminal/summary.js";
import { table } from "../terminal/table.js";
import { complete } from "./complete.js";

const HELP = `Type a task or a question. End a line with \\ to go on; a paste may have many lines.
  @FILE          show the model a file; Tab completes the name
  /add FILE…     show it files with your next message
  !COMMAND       run a command in the workspace, in the sandbox
  !!COMMAND      and show its output with your next message; !! alone shows the last one's
  /diff          show what the last task changed
  /undo          take back the last task
  /compact       summarise the conversation, to free the window
  /clear         start a new conversation in this workspace
  /model [NAME]  show the model, or go on with another
  /skills        list the skills
  /help          show this
  exit           leave (or Ctrl-D). Ctrl-C cancels a task.`;
const TAKES_WORDS = ["/add", "/model"];
/** What commands' output may take of the window, which is taken for the smallest until the model has said. */
const OUTPUT = { share: 0.2, window: 2048 };

interface Ran {
  command: string;
  output: string;
}

/** What the entries at the prompt do. */
export class Talk {
  private isOpen = false;
  private window: number | undefined;
  private lastRan: Ran | undefined;
  /** What goes with the next message. */
  private files = new Set<string>();
  private outputs = new Set<Ran>();
  private readonly commands: Record<string, (words: string) => string | Promise<string>> = {
    "/add": (words) => this.add(words),
    "/clear": () => this.clear(),
    "/compact": async () => {
      const didCompact = this.isOpen && (await showing(this.flags, (options) => this.agent.compact(options)));
      return didCompact ? "Compacted." : "The conversation is too short to compact.";
    },
    "/diff": () => colourDiff((this.isOpen && this.agent.diff()) || "Nothing changed.", paint(process.stdout)),
    "/help": () => HELP,
    "/model": (name) => this.model(name),
    "/skills": () => this.skills(),
    "/undo": () => {
      const result = this.isOpen && this.agent.undo();
      return result ? undoSummary(result) : "There is nothing to undo.";
    },
  };

  constructor(
    private agent: CoderAgent,
    private readonly flags: Flags,
  ) {}

  async open(name?: string): Promise<void> {
    if (!this.isOpen) await this.agent.open(name);
    this.isOpen = true;
  }

  readonly complete = (line: string): [string[], string] =>
    complete(line, Object.keys(this.commands), this.isOpen ? this.agent.workspace : undefined);

  async handle(entry: string): Promise<void> {
    const { commands } = this;
    if (entry.startsWith("!!")) await this.share(entry.slice(2).trim());
    else if (entry.startsWith("!")) await this.run(entry.slice(1) || "true");
    else if (/^\/\w*(\s|$)/.test(entry)) {
      const [typed = ""] = entry.split(/\s/, 1);
      const [name, words] = [typed.toLowerCase(), entry.slice(typed.length).trim()];
      const command = commands[name];
      if (!command) throw new UsageError(unknownName("command", name, Object.keys(commands)));
      if (words && !TAKES_WORDS.includes(name)) throw new UsageError(`${name} takes nothing after it.`);
      console.log(await command(words));
    } else await this.ask(entry);
  }

  private async ask(entry: string): Promise<void> {
    await this.open(entry);
    await this.checkMarked(entry);
    const room =
      ((this.window ?? this.agent.config.context_window ?? OUTPUT.window) * OUTPUT.share) / this.outputs.size;
    // A key in a brief is sent as it is, but the user has not typed these.
    const outputs = [...this.outputs].map(({ command, output }) =>
      fenced(clip(maskKeys(`$ ${command}\n${output}`), room)),
    );
    const brief = [entry, [...this.files].map((path) => `@${path}`).join(" "), ...outputs].filter(Boolean).join("\n\n");
    const run = ({ signal, onEvent: show }: RunOptions): Promise<Outcome> => {
      const onEvent = (event: AgentEvent): void => {
        if (event.type === "model") this.window = event.info.window;
        show?.(event);
      };
      return this.agent.followUp(brief, { signal, onEvent });
    };
    await watch(this.flags, run, true);
    this.forget();
  }

  private async run(command: string): Promise<void> {
    await this.open();
    const { hint, ...ran } = await interruptible((signal) => this.agent.runTool("run_shell", { command }, { signal }));
    // A command of the user's is a task of its own.
    const output = ran.output.replace(/^\[Running until the task ends: (.*)\. .*\]$/m, "[Ended with the command: $1]");
    this.lastRan = { command, output };
    console.log(visible([output.replace(/\n?\[exit 0\]$/, ""), hint].filter(Boolean).join("\n")));
  }

  private async share(command: string): Promise<void> {
    if (command) await this.run(command);
    if (!this.lastRan) throw new UsageError("No command has run yet. Type one after !!, as in !!npm test.");
    this.outputs.add(this.lastRan);
    console.log(
      paint(process.stdout).dim(
        visible(`The output of "${shorten(this.lastRan.command, 50)}" goes with your next message.`),
      ),
    );
  }

  private add(words: string): string {
    if (!words) throw new UsageError("Name the files, as in /add src/app.js.");
    if (!this.isOpen)
      throw new UsageError("There are no files yet. To work on a project of yours, start with --workspace.");
    const { workspace } = this.agent;
    const isOneName = unlessRefused(() => workspace.file(words)) !== undefined;
    const names = isOneName ? [words] : (words.match(/"[^"]+"|'[^']+'|\S+/g) ?? []);
    this.files = this.withFiles(names);
    return visible(`With your next message: ${someOf([...this.files])}`);
  }

  /** The files that would go with the next message. Refuses one that the model could not be shown. */
  private withFiles(names: readonly string[]): Set<string> {
    const { workspace } = this.agent;
    try {
      const paths = names.map((name) => workspace.file(name.replace(/^@|^(["'])(.*)\1$/, "$2")).relative);
      for (const path of paths) workspace.read(path);
      const files = new Set([...this.files, ...paths]);
      if (files.size > MOST_FILES) throw new UsageError(`A message carries at most ${MOST_FILES} files. Name fewer.`);
      return files;
    } catch (error) {
      throw error instanceof ToolError ? new UsageError(firstSentence(error.message)) : error;
    }
  }

  /** A word after an @ may be no file at all, so the message goes all the same. */
  private async checkMarked(entry: string): Promise<void> {
    const { workspace } = this.agent;
    const marked = entry.match(/(?<=(?<!\S)@)\S*\.\w+/g) ?? [];
    const files = marked.length > 0 ? await workspace.list(".") : [];
    try {
      this.withFiles(marked.map((name) => namedFiles([name], files, { workspace })[0] ?? name));
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      console.log(visible(`Not every file goes with this message. ${error.message}`));
    }
  }

  private async clear(): Promise<string> {
    if (this.isOpen) await this.agent.open(undefined, { workspace: this.agent.workspace.root });
    this.forget();
    return "A new conversation. The files stay as they are, and /undo still works.";
  }

  /** The model changes only once the new one has answered for itself. */
  private async model(name: string): Promise<string> {
    const config = name ? loadConfig({ ...this.flags, model: name }) : this.agent.config;
    const { diagnose } = await import("../../core/doctor.js");
    const findings = await showing(this.flags, (options) => diagnose(config, { ...options, tryModel: false }));
    const shown = findings.filter(({ topic }) => topic === "model" || topic === "window");
    const failed = shown.find(({ state }) => state === "failed");
    if (failed) throw new UsageError(failed.text);
    if (name) {
      const agent = new CoderAgent(config, consent());
      if (this.isOpen) await agent.takeOver(this.agent);
      [this.agent, this.window] = [agent, undefined];
    }
    return visible(shown.map(({ text }) => text).join(" · "));
  }

  private skills(): string {
    const { config } = this.agent;
    const chosen = ["coder", ...config.skills.map((name) => name.toLowerCase())];
    const skills = [...listSkills(config), ...(this.isOpen ? localSkills(this.agent.workspace) : [])];
    const rows = skills.map(({ name, description }) => [chosen.includes(name) ? "on" : "", name, description]);
    return `${table(["", "skill", ""], rows)}\nTo use one, start with --skill NAME.`;
  }

  private forget(): void {
    [this.files, this.outputs] = [new Set(), new Set()];
  }
}
