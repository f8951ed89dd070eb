import { dirname, join, posix } from "node:path";
import { UsageError, unlessRefused } from "../../helpers/errors.js";
import { readIfPresent } from "../../helpers/files.js";
import { maskKeys } from "../../helpers/keys/mask.js";
import { fitLines, fitTokens } from "../../helpers/tokens.js";
import { shorten } from "../../helpers/words.js";
import { MAX_FILE_BYTES, type Workspace } from "../../helpers/workspace.js";
import type { NogoRule } from "../../tools/nogo.js";
import type { LLMConfig } from "../config.js";
import {
  type ContextFile,
  entryNamed,
  firstLineOf,
  loadContext,
  loadSkills,
  readMarkdown,
  type Skill,
  skillsIn,
  withPathsFrom,
} from "../context-loader.js";

/** The most that the Agent Skills convention allows. */
const MOST_DESCRIPTION_CHARACTERS = 1024;
const LEAST_DESCRIPTION_CHARACTERS = 60;
const INDEX_HEADING = "Read if relevant (paths in one start from its folder):";

/** A skill of the workspace's own. It is only ever text for the model: its front matter sets nothing. */
export interface LocalSkill extends ContextFile {
  description: string;
}

/** Everything that goes into a coding agent's system message. */
export class Instructions {
  readonly rules: (NogoRule & ContextFile)[];
  readonly skills: Skill[];
  private readonly notes: ContextFile[];
  private readonly local: LocalSkill[];
  private readonly chosen: LocalSkill[];
  private readonly agentsFile: ContextFile | undefined;

  constructor(config: LLMConfig, workspace?: Workspace) {
    ({ notes: this.notes, nogo: this.rules } = loadContext(config));
    this.local = workspace ? localSkills(workspace) : [];
    const wanted = config.skills.map((name) => name.toLowerCase());
    this.chosen = this.local.filter(({ name }) => wanted.includes(name));
    this.skills = loadSkills(
      ["coder", ...wanted.filter((name) => !this.chosen.some((skill) => skill.name === name))],
      config,
    );
    const path = workspace && entryNamed(workspace.root, "agents.md");
    this.agentsFile = path ? readInside(workspace, "AGENTS.md", path) : undefined;
  }

  /** Skills that are added to it stay its own. */
  copy(): Instructions {
    return Object.assign(Object.create(Instructions.prototype), this, { skills: [...this.skills] });
  }

  /** Returns the skill, unless it is in force already. */
  add(name: string, config: LLMConfig): Skill | undefined {
    const added = this.skills.some((skill) => skill.name === name) ? [] : loadSkills([name], config);
    this.skills.push(...added);
    return added[0];
  }

  /** The workspace's files get a share of the window; the user's own must fit whole. `cut` names those shortened. */
  system(window: number): { parts: { name: string; text: string }[]; cut: string[] } {
    const own = [...(this.agentsFile ? [this.agentsFile] : []), ...this.chosen];
    const cut: string[] = [];
    const parts = own.map((file) => {
      const text = fitted(file, window / 8 / own.length);
      if (text !== file.text) cut.push(file.path);
      return { name: file.path, text };
    });
    const others = this.local.filter((skill) => !this.chosen.includes(skill));
    const index = indexOf(others, window / 20);
    if (index.length < others.length) cut.push(".agents/skills");
    const ours = [...this.skills.slice(0, 1), ...this.notes, ...this.rules, ...this.skills.slice(1)];
    parts.unshift(...ours.map(({ path, text }) => ({ name: path, text })));
    if (index.length > 0) parts.push({ name: ".agents/skills", text: `${INDEX_HEADING}\n${index.join("\n")}` });
    return { parts, cut };
  }
}

/** A file's text, or its start and where the rest is. */
export function fitted({ path, text }: ContextFile, maxTokens: number): string {
  const kept = fitTokens(text, maxTokens);
  return kept === text ? text : `${kept.trimEnd()}\n[The rest is in ${path}]`;
}

/** A description says when its skill applies, so it is shortened only as far as it takes to list them all. */
function indexOf(skills: readonly LocalSkill[], maxTokens: number): string[] {
  for (let width = MOST_DESCRIPTION_CHARACTERS; ; width = Math.floor(width * 0.8)) {
    const lines = skills.map(({ path, description }) => `${path}: ${shorten(description, width)}`);
    const kept = fitLines(lines, maxTokens);
    if (kept.length === lines.length || width < LEAST_DESCRIPTION_CHARACTERS) return kept;
  }
}

export function localSkills(workspace: Workspace): LocalSkill[] {
  return skillsIn(join(workspace.root, ".agents/skills")).flatMap(([name, path]) => {
    const file = readInside(workspace, name, path);
    if (!file) return [];
    const { text, values } = leniently(file);
    const description = Object.entries(values).find(([key]) => key.toLowerCase() === "description")?.[1];
    return {
      ...file,
      text: withPathsFrom(dirname(path), text, posix.dirname(file.path)),
      description: typeof description === "string" ? description : firstLineOf(text),
    };
  });
}

/** A fault in a cloned repository's skill must not stop the work. */
function leniently({ path, text }: ContextFile): { text: string; values: object } {
  try {
    return readMarkdown(path, text);
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    return { text: text.replace(/^---(.*?\n---)?\s*/s, ""), values: {} };
  }
}

/** Through the access policy, so that a link in a cloned repository cannot put a private file in the prompt. */
export function readInside(workspace: Workspace, name: string, path: string): ContextFile | undefined {
  const file = unlessRefused(() => workspace.file(path));
  const text = (file && readIfPresent(file.absolute, MAX_FILE_BYTES)) ?? "";
  return file && { name, path: file.relative, text: maskKeys(text.replaceAll("\r\n", "\n").trim()) };
}
