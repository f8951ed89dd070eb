import { randomUUID } from "node:crypto";
import { UsageError, unknownName } from "../helpers/errors.js";
import { workspaceTools } from "../tools/index.js";
import type { Tool, ToolResult } from "../tools/tool.js";
import { LLMConfig, withSettings } from "./config.js";
import { Conversation, type RunOptions, requireBrief } from "./conversation.js";
import type { TaskStart } from "./events.js";
import { Thread } from "./history/thread.js";
import { runLoop } from "./loop.js";
import type { Model } from "./model/model.js";
import type { Ending, Outcome } from "./outcome.js";
import { CodingJob } from "./project/job.js";
import { Project, type ProjectOptions } from "./project/project.js";
import type { SettingsInput } from "./settings.js";

export interface AgentOptions {
  /** A back end to use in place of the one that the settings name. */
  model?: Model;
}

export interface ToolCallingOptions extends AgentOptions {
  system?: string;
  tools?: readonly Tool[];
}

/** The bare loop: your own system text and tools, with the window, retries and logs taken care of. */
export class ToolCallingAgent {
  private conversation: Conversation | undefined;

  constructor(
    readonly config: LLMConfig = LLMConfig.load(),
    private readonly options: ToolCallingOptions = {},
  ) {}

  /** Starts a new conversation. Nothing checks the answer, so a run that finishes is `unverified`. */
  async run(brief: string, options: RunOptions = {}): Promise<Outcome<null>> {
    this.conversation = new Conversation(this.config, this.options.model);
    return this.followUp(brief, options);
  }

  /** Goes on with the latest conversation. */
  async followUp(brief: string, options: RunOptions = {}): Promise<Outcome<null>> {
    requireBrief(brief);
    if (!this.conversation) throw new UsageError("There is nothing to follow up yet. Call run first.");
    const { system = "", tools = [] } = this.options;
    const judge = (answer: string): Ending => ({ status: "unverified", reason: "Nothing checks this answer.", answer });
    return this.conversation.perform(
      {
        start: { brief, workspace: null },
        work: (run) =>
          runLoop(new Thread(run, { system: [{ name: "the system text", text: system }], tools }), { brief, judge }),
        describe: ({ answer, reason }) => ({
          summary: answer ?? reason,
          workspace: null,
          files: [],
          check: null,
          run: null,
        }),
      },
      options,
    );
  }
}

export interface CoderOptions extends AgentOptions, ProjectOptions {}

/** Any setting that does not choose the model or the logs can be changed for one build. */
export interface BuildOptions
  extends RunOptions,
    ProjectOptions,
    Pick<SettingsInput, "workspace" | "skills" | "check" | "protect" | "nogo" | "network" | "strategy" | "max_steps"> {}

/** Turns a brief into a checked project, and goes on from there. */
export class CoderAgent {
  private current: { project: Project; conversation: Conversation } | undefined;

  constructor(
    readonly config: LLMConfig = LLMConfig.load(),
    private readonly options: CoderOptions = {},
  ) {}

  /** The workspace of the latest conversation. */
  get workspace(): Project["workspace"] {
    return this.latest().project.workspace;
  }

  /** The log folder of the latest conversation. */
  get session(): string {
    return this.latest().conversation.session.folder;
  }

  /** Starts a new conversation: in a new folder under `projects_dir`, unless a workspace is given. */
  async buildProject(brief: string, options: BuildOptions = {}): Promise<Outcome> {
    requireBrief(brief);
    const { project, conversation } = await this.begin(brief, options);
    return this.perform(project, conversation, brief, project.newTask(), options).catch((error: unknown) => {
      project.removeIfUnused();
      throw error;
    });
  }

  /** Asks for more in the same workspace, with the conversation so far. */
  async followUp(brief: string, options: RunOptions = {}): Promise<Outcome> {
    requireBrief(brief);
    const { project, conversation } = this.latest();
    return this.perform(project, conversation, brief, project.newTask(), options);
  }

  /** Calls one of the model's tools yourself, in the latest workspace and under the same rules. */
  async runTool(name: string, input: object = {}, { signal }: RunOptions = {}): Promise<ToolResult> {
    return this.latest().project.work(randomUUID(), `${name} ${JSON.stringify(input)}`, async (bench) => {
      const tools = workspaceTools(bench);
      const tool = tools.find(({ spec }) => spec.name === name);
      if (!tool)
        throw new UsageError(
          unknownName(
            "tool",
            name,
            tools.map(({ spec }) => spec.name),
          ),
        );
      return tool.call(input, { signal });
    });
  }

  private async begin(brief: string, options: BuildOptions): Promise<NonNullable<CoderAgent["current"]>> {
    const { signal, onEvent, approve, approveNetwork, hidden, ...settings } = options;
    const { model, ...own } = this.options;
    const project = await Project.open(withSettings(this.config, settings), brief, { ...own, ...options });
    this.current = { project, conversation: new Conversation(project.config, model) };
    return this.current;
  }

  private perform(
    project: Project,
    conversation: Conversation,
    brief: string,
    task: TaskStart,
    options: RunOptions,
    resumed?: true,
  ): Promise<Outcome> {
    return project.work(task.id, brief, (bench) =>
      conversation.perform(new CodingJob(project, bench, brief, task, resumed), options),
    );
  }

  private latest(): NonNullable<CoderAgent["current"]> {
    if (!this.current) throw new UsageError("There is no project yet. Call buildProject first.");
    return this.current;
  }
}
