import { existsSync, rmdirSync } from "node:fs";
import { join } from "node:path";
import { CheckpointStore, newTaskId } from "../../helpers/checkpoints/store.js";
import { isInside, realPath } from "../../helpers/paths.js";
import { Shell, type ShellOptions } from "../../helpers/sandbox/shell.js";
import type { Workspace } from "../../helpers/workspace.js";
import { Nogo } from "../../tools/nogo.js";
import { Reading, Workbench } from "../../tools/workbench.js";
import { testReporters } from "../check/runners/index.js";
import { commandOf, findSuites, suitesFor } from "../check/runners/suites.js";
import { type LLMConfig, withSettings } from "../config.js";
import type { TaskStart } from "../events.js";
import type { Session } from "../session.js";
import type { Settings } from "../settings.js";
import { isEmptyFolder, newProjectFolder } from "./folder.js";
import { Instructions } from "./instructions.js";
import {
  type Consent,
  checkpointsFolder,
  chooseNetwork,
  chooseSandbox,
  limitsOf,
  needsNetwork,
  openWorkspace,
} from "./permissions.js";
import { applyStarter, starterFor } from "./starter.js";

export interface ProjectOptions extends Consent {
  /** More paths that the agent must not see. */
  hidden?: readonly string[];
  /** Where checkpoints go, if not in Briefsmith's home. */
  checkpoints?: string;
}

/** A workspace with its instructions and permissions, for the length of a conversation. */
export class Project {
  private readonly reading = new Reading();
  /** The model has yet to write its first file here. */
  private isNew: boolean;
  /** Whether there were tests when the conversation began. If not, any are the model's. */
  hadTests: boolean | undefined;

  /** Checks everything that can be refused before it makes a folder. */
  static async open(settings: LLMConfig, brief: string, options: ProjectOptions): Promise<Project> {
    const folder = settings.workspace;
    const given = folder && existsSync(folder) ? openWorkspace(folder, settings, options.hidden) : undefined;
    const instructions = new Instructions(settings, given);
    const sandbox = await chooseSandbox(settings, options);
    const config = withSettings(settings, { network: await chooseNetwork(settings, instructions.skills, options) });
    const workspace =
      given ?? openWorkspace(folder ?? newProjectFolder(config.projects_dir, brief), config, options.hidden);
    return new Project(config, workspace, instructions, sandbox, options.checkpoints ?? checkpointsFolder(config));
  }

  private constructor(
    readonly config: LLMConfig,
    readonly workspace: Workspace,
    readonly instructions: Instructions,
    private readonly sandbox: Pick<ShellOptions, "sandbox" | "approve">,
    readonly checkpoints: string,
  ) {
    this.isNew = isEmptyFolder(workspace.root);
  }

  get isSandboxed(): boolean {
    return this.sandbox.sandbox !== undefined;
  }

  /** A project in a new subfolder, under the same rules and sandbox, that sees nothing of this one. */
  child(name: string, settings: Partial<Settings>, checkpoints: string): Project {
    const { root, policy } = this.workspace;
    const config = { ...this.config, ...settings, protect: [], workspace: join(root, name) } as LLMConfig;
    const workspace = openWorkspace(join(root, name), config, [...policy.hidden, root]);
    return new Project(config, workspace, this.instructions.copy(), this.sandbox, checkpoints);
  }

  /** Fixes what a task starts from. The check that exists now stays the check. */
  newTask(): TaskStart {
    const { check, network } = this.config;
    const suites = check === undefined && !this.isNew ? findSuites(this.workspace.root, network) : [];
    const command = commandOf(suitesFor(suites));
    this.hadTests ??= command !== undefined;
    const found = command ? ({ command, source: this.hadTests ? "project" : "model" } as const) : null;
    return {
      id: newTaskId(),
      is_new: this.isNew,
      check: check ? { command: check, source: "user" } : found,
      ...(found && { suites }),
    };
  }

  /** Locks the workspace, and checkpoints what `act` changes through the workbench. */
  async work<T>(id: string, brief: string, act: (workbench: Workbench) => Promise<T>, isBrief = false): Promise<T> {
    const { config, workspace, reading } = this;
    const store = new CheckpointStore(workspace, this.checkpoints);
    workspace.policy.secrets.refresh();
    try {
      const checkpoint = store.begin(id, brief, isBrief);
      const standalone = isInside(realPath(config.projects_dir), workspace.root) || this.isNew;
      const { network, shell_timeout_s: shellTimeoutS } = config;
      const readable = [...config.readable_paths, ...this.instructions.skills.flatMap(({ folder }) => folder ?? [])];
      const { scratch, buildCache, gitCache } = store;
      const shell = new Shell(workspace, {
        ...this.sandbox,
        network,
        limits: limitsOf(config),
        readable,
        standalone,
        scratch,
        buildCache,
        gitCache,
        reporters: testReporters(),
      });
      const place = { scratch, canMount: this.sandbox.sandbox === "bubblewrap" };
      const nogo = new Nogo(this.instructions.rules);
      try {
        return await act(new Workbench({ workspace, checkpoint, shell, nogo, reading, shellTimeoutS, ...place }));
      } finally {
        await shell.close();
        this.isNew &&= checkpoint.files().length === 0;
        checkpoint.close();
      }
    } finally {
      store.close();
    }
  }

  /** Takes on a skill that was chosen for the user, for the rest of the conversation. */
  adopt(name: string): void {
    const { config, instructions } = this;
    const added = instructions.add(name, config);
    if (added?.needs_network && !config.network && config.sandbox === "on") throw needsNetwork(name);
  }

  /** Gives an empty workspace the starters of its skills, whose files the model may replace. `main` renames theirs. */
  async start(workbench: Workbench, session: Session, main?: string): Promise<void> {
    const { root } = this.workspace;
    const isEmpty = isEmptyFolder(root);
    for (const skill of this.instructions.skills) {
      if (!skill.starter) continue;
      const whole = starterFor(skill, skill.starter, main);
      // A project that exists gets only the script that the skill's check runs, and the folder of the same name.
      const stemOf = (path: string): string | undefined => path.split(/[./]/)[0];
      const stems = skill.check?.split(" ").flatMap((word) => (word in whole.files ? [stemOf(word)] : []));
      const script = Object.entries(whole.files).filter(
        ([path]) => stems?.includes(stemOf(path)) && !existsSync(join(root, path)),
      );
      if (isEmpty) await applyStarter(workbench, session, whole, skill.starter);
      else if (script.length > 0 && this.config.check === undefined)
        await applyStarter(workbench, session, {
          type: "starter",
          skill: skill.name,
          files: Object.fromEntries(script),
        });
    }
  }

  /** A run that never got going leaves no empty folder behind. */
  removeIfUnused(): void {
    if (this.config.workspace === undefined && isEmptyFolder(this.workspace.root)) rmdirSync(this.workspace.root);
  }
}
