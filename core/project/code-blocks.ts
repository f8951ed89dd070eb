import { existsSync } from "node:fs";
import { extname, join } from "node:path";
import type { Workbench } from "../../tools/workbench.js";
import { callOf, type FoundCalls } from "../formats/format.js";
import { pathsIn } from "./attachment.js";

const BLOCK = /^(`{3,})([\w+-]*)[^\n]*\n([\s\S]*?)^\1[ \t]*$/gm;
export const QUESTION =
  /\?\s*$|^\s*(what|why|how|where|which|who|when|explain|describe|show|tell|list|summari[sz]e|review)\b/i;
const LANGUAGES: Record<string, RegExp> = {
  python: /\.py$/,
  javascript: /\.([cm]?js|jsx)$/,
  js: /\.([cm]?js|jsx)$/,
  typescript: /\.tsx?$/,
  rust: /\.rs$/,
  markdown: /\.md$/,
};

/**
 * Small models often answer with a file in a code block instead of calling a tool. That counts as a write when
 * the brief asks for a file by name that is not the user's, and the block is plainly that file.
 */
export function codeBlocksAsWrites(
  content: string,
  brief: string,
  { workspace, checkpoint }: Workbench,
): FoundCalls | undefined {
  if (QUESTION.test(brief)) return undefined;
  const wanted = pathsIn(brief).filter(
    (path) =>
      !/^(node|next|vue|react)\.js$/i.test(path) && !existsSync(join(workspace.root, path)) && !checkpoint.change(path),
  );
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
  const calls = [...files].map(([path, code]) => callOf("write_file", { path, content: code }));
  return calls.length ? { content: "", calls } : undefined;
}
