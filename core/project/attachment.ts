import { basename } from "node:path";
import { ToolError, unlessRefused } from "../../helpers/errors.js";
import { estimateTokens } from "../../helpers/tokens.js";
import { outline } from "../../tools/list-files.js";
import { outlineOf, readFromStart } from "../../tools/read-file.js";
import type { Workbench } from "../../tools/workbench.js";
import { isTest } from "../check/test-files.js";
import { rankDefinitions } from "../find/rank.js";
import { showDefinitions } from "../find/show.js";
import { type Found, Sources } from "../find/sources.js";
import type { Thread } from "../history/thread.js";
import { instructionsFor } from "./nested-instructions.js";

export const MOST_FILES = 6;
const LEAST_FILE_TOKENS = 80;
const MOST_DEFINITIONS = 3;
const MOST_DEFINITION_TOKENS = 700;
const MOST_BRIEF_CHARACTERS = 20_000;
/** Some scripts put no spaces between words, so a name in another script ends where they begin. */
const UNSPACED = "[\\p{scx=Han}\\p{scx=Hiragana}\\p{scx=Katakana}\\p{scx=Hangul}\\p{scx=Thai}]";
const BETWEEN_WORDS = new RegExp(
  `[\\s\`'"(),;:!?<>[\\]{}*\\p{Pi}\\p{Pf}„¿¡、。「」『』（），：；！？]+|(?<=${UNSPACED})(?=[\\w@])|(?<=\\w)(?=${UNSPACED})`,
  "u",
);
const PATH = /[\p{L}\p{M}\p{N}_-]\.[a-z]\w*$|\w\/\w|^[A-Z]\w*file$|^(README|LICENSE)$/u;

/** The words of a text that could be paths. A name that is no one word, such as `my sum.js`, must be among `files`. */
export function pathsIn(text: string, files: readonly string[] = []): string[] {
  let rest = text.slice(0, MOST_BRIEF_CHARACTERS).normalize();
  const unusual = files.filter((file) => /[^\w./-]/.test(file)).flatMap((file) => [file, basename(file)]);
  const known = [...new Set(unusual)]
    .filter((name) => /[^\w./-]/.test(name) && PATH.test(name) && rest.includes(name.normalize()))
    .sort((a, b) => b.length - a.length)
    .filter((name) => {
      const before = rest;
      rest = rest.replace(
        new RegExp(`(?<![\\w/-])(\\./)?${name.normalize().replace(/[$-+.?[-^{-}]/g, "\\$&")}(?!\\w)`, "g"),
        " ",
      );
      return rest !== before;
    });
  const words = rest.split(BETWEEN_WORDS).map((word) => word.replace(/^(@|\.\/)|\.+$/g, ""));
  return [...new Set([...known, ...words.filter((word) => PATH.test(word))])];
}

/** The files of the workspace that a text names. After an `@` any name will do, and those come first. */
export function filesNamedIn(text: string, files: readonly string[], workbench: Workbench): string[] {
  const words = text.slice(0, MOST_BRIEF_CHARACTERS).match(/(?<=(?<!\S)@)\S+/g) ?? [];
  const spaced = words.length > 0 ? files.filter((file) => file.includes(" ") && text.includes(`@${file}`)) : [];
  const marked = words.flatMap((word) => [word, word.replace(/\p{P}+$/u, "")]).filter(Boolean);
  return namedFiles([...spaced, ...marked, ...pathsIn(text, files)], files, workbench);
}

/** The files that `names` stand for: by their path, or by the end of it if only one file has that. */
export function namedFiles(
  names: readonly string[],
  files: readonly string[],
  { workspace }: Pick<Workbench, "workspace">,
): string[] {
  const bases = new Set(names.map((name) => basename(name)));
  const candidates = files.filter((file) => bases.has(file.slice(file.lastIndexOf("/") + 1)));
  const found = names.flatMap((name) => {
    const endingSo = candidates.filter((file) => file.endsWith(`/${name}`));
    const paths = [name, ...(endingSo.length === 1 ? endingSo : [])];
    return paths.flatMap((path) => unlessRefused(() => workspace.file(path).relative) ?? []).slice(0, 1);
  });
  return [...new Set(found)].slice(0, MOST_FILES);
}

/**
 * Shows files within a budget. The smallest go first, and leave what they do not need to the rest. Of a file that does
 * not fit, `matterIn` may give the definitions to show in place of its start.
 */
export async function showFiles(
  paths: readonly string[],
  workbench: Workbench,
  maxTokens: number,
  matterIn?: (path: string) => Promise<Found[]>,
): Promise<string[]> {
  const size = (path: string): number => workbench.workspace.file(path).stats.size;
  const blocks: string[] = [];
  let left = maxTokens;
  for (const [index, path] of paths.toSorted((a, b) => size(a) - size(b)).entries()) {
    const share = Math.min(left, Math.max(LEAST_FILE_TOKENS, left / (paths.length - index))) - estimateTokens(path) - 6;
    const block = share < LEAST_FILE_TOKENS / 2 ? undefined : await showFile(path, workbench, share, matterIn);
    if (block) blocks.push(block);
    left -= estimateTokens(block ?? "");
  }
  return blocks;
}

async function showFile(
  path: string,
  workbench: Workbench,
  maxTokens: number,
  matterIn?: (path: string) => Promise<Found[]>,
): Promise<string | undefined> {
  const contents = matterIn && (await outlineOf(workbench, path, maxTokens, maxTokens / 4));
  const found = contents ? await matterIn(path) : [];
  if (found.length > 0) {
    const room = Math.min(MOST_DEFINITION_TOKENS, maxTokens - estimateTokens(`${contents}`));
    return [`${path}: ${contents}`, ...showDefinitions(found, room)].join("\n\n");
  }
  const start = await readFromStart(workbench, path, maxTokens).catch((error: unknown) => {
    if (!(error instanceof ToolError)) throw error;
  });
  return start ? `${path}:\n\`\`\`\n${start.output.trimEnd()}\n\`\`\`` : undefined;
}

export interface Wanted {
  /** The files that this names are shown. */
  text: string;
  /** If it names none, the definitions that best match these words are. */
  words?: string;
  /** The workspace's files. */
  files: string[];
  maxTokens: number;
}

/** What the model would otherwise spend its first steps asking for: the layout, and the code that the brief is about. */
export async function attachmentFor(
  { text, words, files, maxTokens }: Wanted,
  workbench: Workbench,
  thread: Thread,
): Promise<string> {
  const { workspace } = workbench;
  const { policy } = workspace;
  const named = filesNamedIn(text, files, workbench);
  const sources = new Sources(workspace, files);
  const bestIn = async (scope: readonly string[]): Promise<Found[]> =>
    (await rankDefinitions({ words: words ?? text, sources, scope, workbench, thread })).slice(0, MOST_DEFINITIONS);
  const found = words && named.length === 0 ? await bestIn(sources.paths.filter((path) => !isTest(path))) : [];
  const paths = [...named, ...found.map(({ path }) => path)];
  const isFirst = thread.history.messages.length === 0;
  const listed = isFirst ? files.filter((file) => !policy.secrets.hasSecretName(file) || !policy.isSecret(file)) : [];
  const parts = [
    listed.some((file) => !named.includes(file))
      ? `Files:\n${outline(listed, "", Math.min(400, maxTokens * (paths.length ? 0.25 : 0.4)), true).output}`
      : "",
    instructionsFor(paths, workspace, thread.run.client.window, thread.history.messages),
  ].filter(Boolean);
  const left = (): number => maxTokens - estimateTokens(parts.join());
  parts.push(...(await showFiles(named, workbench, left(), (path) => bestIn([path]))));
  parts.push(...showDefinitions(found, Math.min(MOST_DEFINITION_TOKENS, left())));
  return parts.join("\n\n");
}
