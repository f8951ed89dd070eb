import { existsSync } from "node:fs";
import { extname, join } from "node:path";
import type { Workbench } from "../../tools/workbench.js";
import { callOf, type FoundCalls } from "../formats/format.js";
import { pathsIn } from "./attachment.js";

const BLOCK = /^(`{3,})([\w+-]*)[^\n]*\n([\s\S]*?)^\1[ \t]*$/gm;
export const QUESTION =
  /\?\s*$|^\s*(what|why|how|where|which|who|when|explain|describe|show|tell|list|summari[sz]e|review)\b/i;
const SOURCE_FILE = /^(?!(node|next|vue|react)\.js$).*\.(py|[cm]?js|[jt]sx|ts|html|css|go|rs|sh|md|c|cpp|java|rb)$/i;
const LANGUAGES: Record<string, RegExp> = {
  python: /\.py$/,
  javascript: /\.([cm]?js|jsx)$/,
  js: /\.([cm]?js|jsx)$/,
  typescript: /\.tsx?$/,
  rust: /\.rs$/,
  markdown: /\.md$/,
};

/** The source files that a brief asks for by name: those that do not exist, or that the task has `made`. */
export function newFilesIn(
  brief: string,
  { workspace, checkpoint }: Workbench,
  made: readonly string[] = [],
): string[] {
  const isNew = (path: string): boolean => {
    const change = checkpoint.change(path);
    return change ? !change.before && made.includes(path) : !existsSync(join(workspace.root, path));
  };
  return QUESTION.test(brief) ? [] : pathsIn(brief).filter((path) => SOURCE_FILE.test(path) && isNew(path));
}

/** Small models often answer with a file in a code block. That counts as a write if it is plainly one of those wanted. */
export function codeBlocksAsWrites(
  content: string,
  wanted: readonly string[],
  overwrite = false,
): FoundCalls | undefined {
  const files = new Map<string, string>();
  let previousEnd = 0;
  for (const { 0: whole, 2: language = "", 3: code = "", index } of content.matchAll(BLOCK)) {
    const heading = content.slice(previousEnd, index).trimEnd().split("\n").at(-1) ?? "";
    previousEnd = index + whole.length;
    const suits = (path: string): boolean =>
      LANGUAGES[language.toLowerCase()]?.test(path) ?? (!language || extname(path) === `.${language}`);
    const fitting = wanted.filter(suits);
    const named = fitting.filter((path) => pathsIn(heading).includes(path));
    const [path, ...others] = named.length ? named : fitting;
    if (path && others.length === 0 && code.trim() && !files.has(path)) files.set(path, code);
  }
  const calls = [...files].map(([path, code]) =>
    callOf("write_file", { path, content: code, ...(overwrite && { overwrite }) }),
  );
  return calls.length ? { content: "", calls } : undefined;
}
