import { existsSync, readdirSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import * as z from "zod";
import { messageOf, UsageError, unknownName } from "../helpers/errors.js";
import { readUserText } from "../helpers/files.js";
import type { NogoRule } from "../tools/nogo.js";
import { packageRoot } from "./home.js";
import { listOf, parseGiven } from "./settings.js";
import { parseMapping, type YamlMapping } from "./yaml.js";

/** Something the model is told. */
export interface ContextFile {
  name: string;
  path: string;
  text: string;
}

export interface Skill extends ContextFile {
  description: string;
  /** The check to use when neither the user nor the project has one. */
  check?: string;
  /** How to run a project made with this skill. */
  run?: string;
  needs_network: boolean;
  /** A folder that new projects start as a copy of. */
  starter?: string;
  /** The skill's own folder, if its text names files in it. Commands may read it. */
  folder?: string;
  /** The file that the model is asked for in a new project. */
  writes?: string;
  /** What it makes, such as "a web page". Only a skill that says so is ever chosen for the user. */
  builds?: string;
  /** If there are any, it is chosen only for a brief that has one of them. */
  keywords: string[];
  /** Files beside `SKILL.md` that go around the model's code, each under a sentence on the programs that it suits. */
  frames?: Record<string, string>;
  /** A test file beside `SKILL.md`, which runs the examples in `test_examples.json`. */
  harness?: string;
  /** Lines to add to the model's code, each under a regular expression that finds a need for it. */
  imports?: Record<string, string>;
}

export interface Context {
  notes: ContextFile[];
  nogo: (NogoRule & ContextFile)[];
}

/** The settings that choose the context. An `LLMConfig` will do. */
export interface ContextOptions {
  context_dirs?: readonly string[];
  nogo?: readonly string[];
}

const TEXT_FILE = /\.(md|markdown|txt)$/i;
/** The folders that the Agent Skills convention gives a skill. */
const OWN_FILE = /(?<![\w./-])(?:\.\/)?((?:scripts|references|assets)\/(?:[\w./-]*[\w/])?)/g;
/** Skills are often written with a colon in a description that has no quotes, which YAML does not allow. */
const BARE_DESCRIPTION = /^(description:[ \t]+)([^\s"'>|].*(?:\n[ \t]+\S.*)*)/im;
const pattern = z.string().min(1);
const ruleSchema = z.object({ description: z.string(), forbid: z.record(z.string(), z.unknown()) });
const forbidSchema = z.object({ paths: listOf(pattern), content: listOf(pattern), commands: listOf(pattern) });
const skillSchema = z.object({
  description: z.string(),
  check: z.string(),
  run: z.string(),
  writes: z.string(),
  builds: z.string(),
  keywords: listOf(pattern),
  frames: z.record(z.string(), z.string()),
  harness: z.string(),
  imports: z.record(z.string(), z.string()),
  needs_network: z.union([z.boolean(), z.stringbool()], { error: "expected true or false" }),
});

/** Everything in the context folders except the skills. */
export function loadContext({ context_dirs, nogo }: ContextOptions = {}): Context {
  const files = new Map<string, string>();
  for (const folder of contextFolders(context_dirs)) {
    for (const path of readdirSync(folder, { recursive: true, encoding: "utf8" }).sort()) {
      const key = path.replaceAll("\\", "/").toLowerCase();
      if (TEXT_FILE.test(key) && !/^skills\/|(^|\/)\./.test(key))
        files.set(key.replace(TEXT_FILE, ""), join(folder, path));
    }
  }
  const rules = new Map(
    [...files].flatMap(([key, path]) => (key.startsWith("nogo/") ? [[key.slice(5), path] as const] : [])),
  );
  const notes = [...files].filter(([key]) => !key.startsWith("nogo/"));
  return {
    notes: notes.map(([name, path]) => ({ name, path, text: readMarkdown(path).text })),
    nogo: pick("nogo rule", rules, nogo ?? [...rules.keys()]).map(([name, path]) => readRule(name, path)),
  };
}

export function loadSkills(names: readonly string[], { context_dirs }: ContextOptions = {}): Skill[] {
  return pick("skill", skillFiles(context_dirs), names).map(([name, path]) => readSkill(name, path));
}

/** Every skill that can be asked for. */
export function listSkills({ context_dirs }: ContextOptions = {}): Skill[] {
  return [...skillFiles(context_dirs)].map(([name, path]) => readSkill(name, path));
}

export function contextFolders(extra: readonly string[] = []): string[] {
  const missing = extra.find((folder) => !statSync(folder, { throwIfNoEntry: false })?.isDirectory());
  if (missing) throw new UsageError(`context_dirs names ${missing}, which is not a folder. Create it, or take it out.`);
  return [join(packageRoot(), "context"), ...extra];
}

function skillFiles(extra?: readonly string[]): Map<string, string> {
  return new Map(contextFolders(extra).flatMap((folder) => skillsIn(entryNamed(folder, "skills"))));
}

/** The skills in a folder, by name. */
export function skillsIn(folder: string | undefined): [name: string, path: string][] {
  if (!folder) return [];
  return namesIn(folder).flatMap((entry): [string, string][] => {
    const path = TEXT_FILE.test(entry) ? join(folder, entry) : entryNamed(join(folder, entry), "skill.md");
    const name = entry.replace(TEXT_FILE, "").toLowerCase();
    return path && !name.startsWith(".") && name !== "readme" ? [[name, path]] : [];
  });
}

/** Finds a file or folder in any letter case. */
export function entryNamed(folder: string, name: string): string | undefined {
  const entry = namesIn(folder).find((each) => each.toLowerCase() === name);
  return entry && join(folder, entry);
}

function namesIn(folder: string): string[] {
  return statSync(folder, { throwIfNoEntry: false })?.isDirectory() ? readdirSync(folder).sort() : [];
}

function pick(kind: string, known: Map<string, string>, names: readonly string[]): [string, string][] {
  return [...new Set(names.map((name) => name.toLowerCase()))].map((name) => {
    const path = known.get(name);
    if (!path) throw new UsageError(unknownName(kind, name, [...known.keys()]));
    return [name, path];
  });
}

function readSkill(name: string, path: string): Skill {
  const { text, values, where } = readMarkdown(path);
  // Agent Skills carry keys for other programs, which are no error.
  const ours = Object.entries(values).filter(([key]) => Object.hasOwn(skillSchema.shape, key.toLowerCase()));
  const {
    description,
    needs_network = false,
    keywords = [],
    ...commands
  } = parseGiven(skillSchema, Object.fromEntries(ours), where);
  requirePatterns(Object.keys(commands.imports ?? {}), where("imports"));
  const folder = dirname(path);
  const starter = join(folder, "starter");
  const hasStarter = /^skill\.md$/i.test(basename(path)) && existsSync(starter);
  const resolved = withPathsFrom(folder, text);
  return {
    name,
    path,
    text: resolved,
    description: description ?? firstLineOf(text),
    needs_network,
    keywords,
    ...commands,
    ...(hasStarter && { starter }),
    ...(resolved !== text && { folder }),
  };
}

/** A skill names its own scripts and notes from its folder, but the model works elsewhere. `shownAs` is that folder from there. */
export function withPathsFrom(folder: string, text: string, shownAs = folder): string {
  return text.replace(OWN_FILE, (whole, path: string) =>
    existsSync(join(folder, path)) ? `${shownAs}/${path}` : whole,
  );
}

export const firstLineOf = (text: string): string => text.split("\n")[0]?.replace(/^#+\s*/, "") ?? "";

function readRule(name: string, path: string): NogoRule & ContextFile {
  const { text, values, where } = readMarkdown(path);
  const { forbid = {} } = parseGiven(ruleSchema, values, where);
  const { paths = [], content = [], commands = [] } = parseGiven(forbidSchema, forbid, () => where("forbid"));
  requirePatterns([...content, ...commands], where("forbid"));
  return { name, path, text, forbid: { paths, content, commands } };
}

function requirePatterns(sources: readonly string[], where: string): void {
  for (const source of sources) {
    if (source.includes("\b")) throw new UsageError(`${where}in double quotes, write \\b as \\\\b.`);
    try {
      new RegExp(source);
    } catch (error) {
      throw new UsageError(`${where}${messageOf(error)}.`);
    }
  }
}

/** A text and its front matter. */
export function readMarkdown(path: string, whole = readUserText(path)): YamlMapping & { text: string } {
  const opening = /^\s*---[ \t]*\n/.exec(whole)?.[0];
  if (!opening) return { text: whole.trim(), values: {}, where: () => `${path}: ` };
  const rest = whole.slice(opening.length);
  const closing = /^---[ \t]*$/m.exec(rest);
  if (!closing) throw new UsageError(`${path}: the front matter never ends. Close it with a line of three dashes.`);
  const matter = rest
    .slice(0, closing.index)
    .replace(BARE_DESCRIPTION, (line, key: string, value: string) =>
      /:(\s|$)/.test(value) ? `${key}'${value.replaceAll("'", "''")}'` : line,
    );
  const mapping = parseMapping(matter, path, opening.split("\n").length);
  return { ...mapping, text: rest.slice(closing.index + closing[0].length).trim() };
}
