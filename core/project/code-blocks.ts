import { existsSync } from "node:fs";
import { extname, join } from "node:path";
import type { Workbench } from "../../tools/workbench.js";
import { isTest } from "../check/goalposts.js";
import { callOf, type FoundCalls } from "../formats/format.js";
import { pathsIn } from "./attachment.js";

const BLOCK = /^(`{3,})([\w+-]*)([^\n]*)\n([\s\S]*?)^\1[ \t]*$/gm;
const LABEL = /^[\W\d]*(file(name)?:?\W*)?[\w./-]+\W*$/i;
const NAME_COMMENT = /^(?:#|\/\/|\/\*|<!--) *(?:file(?:name)?: *)?([\w./-]+)[ */>-]*\n/i;
const TESTS = /\bTestCase\b|\bdef test_|node:test|^\s*(describe|test|it)\(/m;
export const QUESTION =
  /\?\s*$|^\s*(what|why|how|where|which|who|when|explain|describe|show|tell|list|summari[sz]e|review)\b/i;
/** Unlike "Can you make a game?" or "List manager", this cannot be asking for a project. */
export const ONLY_QUESTION =
  /^\s*(what|why|how|where|which|who|explain|(describe|review|summari[sz]e) th(is|e|ese))\b/i;
const SOURCE_FILE = /^(?!(node|next|vue|react)\.js$).*\.(py|[cm]?js|[jt]sx|ts|html|css|go|rs|sh|md|c|cpp|java|rb)$/i;
/** For the blocks that start a project, when nothing names them. */
const USUAL_NAMES = "main.py test_main.py main.js main.test.js index.html style.css main.go".split(" ");
const SIGNS: [language: string, sign: RegExp][] = [
  ["html", /^<(!doctype|html)/i],
  ["python", /^\s*(def \w+\(.*:$|print\()/m],
  ["js", /^\s*(function \w+\(|console\.log\()/m],
];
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

export interface Block {
  path: string;
  code: string;
}

/**
 * The code blocks of a reply that are plainly files: those labelled with a name, and those that only one of `wanted`
 * suits. In a project that `isBlank`, a block's language is enough.
 */
export function blocksIn(content: string, wanted: readonly string[], isBlank = false): Block[] {
  const blocks: Block[] = [];
  let previousEnd = 0;
  for (const { 0: whole, 2: stated, 3: info = "", 4: code = "", index } of content.matchAll(BLOCK)) {
    const language = stated || (isBlank && wanted.length === 0 && SIGNS.find(([, sign]) => sign.test(code))?.[0]) || "";
    const heading = content.slice(previousEnd, index).trimEnd().split("\n").at(-1) ?? "";
    previousEnd = index + whole.length;
    const suits = (path: string): boolean =>
      LANGUAGES[language.toLowerCase()]?.test(path) ?? (!language || extname(path) === `.${language}`);
    // With no language it may be a program's output, so a sentence that mentions a file is not enough.
    const labels = [info, NAME_COMMENT.exec(code)?.[1], (language || LABEL.test(heading)) && heading];
    const named = labels.map((label) => pathsIn(label || "").filter((path) => isFileName(path) && suits(path)));
    const fitting = (isBlank && language && wanted.length === 0 ? USUAL_NAMES : wanted).filter(suits);
    const holdsTests = TESTS.test(splitAtNames({ path: "", code }, wanted)[0]?.code ?? "");
    const alike = fitting.filter((path) => fitting.length === 1 || isTest(path) === holdsTests);
    const [path, ...others] = named.find((paths) => paths.length > 0) ?? alike;
    if (path && others.length === 0 && code.trim()) blocks.push(...splitAtNames({ path, code }, wanted));
  }
  // Some models give the names and the files with no fences at all.
  const opening = !content.includes("```") && nameIn(content.trimStart().split("\n")[0] ?? "", wanted);
  return opening ? splitAtNames({ path: opening, code: content }, wanted) : blocks;
}

/** Within a block, a line that holds only another wanted file's name starts that file. */
function splitAtNames({ path, code }: Block, wanted: readonly string[]): Block[] {
  const parts = [{ path, code: "" }];
  for (const line of code.split(/(?<=\n)/)) {
    const [name, last] = [nameIn(line, wanted), parts.at(-1) as Block];
    if (name && name !== last.path) parts.push({ path: name, code: "" });
    else if (!name || NAME_COMMENT.test(line)) last.code += line;
  }
  const filled = parts.filter((part) => part.code.trim());
  return filled.map((part) => ({ ...part, code: `${part.code.replace(/^\s*\n/, "").trimEnd()}\n` }));
}

function nameIn(line: string, wanted: readonly string[]): string | undefined {
  const name = /^(?:#+|\/\/|\/\*|<!--)? *\**([\w./-]+?)[*: />-]*$/.exec(line.trimEnd())?.[1];
  return wanted.find((path) => path === name);
}

/** Writes each file from the first of its blocks. */
export function asWrites(blocks: readonly Block[], overwrite = false): FoundCalls | undefined {
  const calls = blocks
    .filter(({ path }, index) => blocks.findIndex((block) => block.path === path) === index)
    .map(({ path, code }) => callOf("write_file", { path, content: code, ...(overwrite && { overwrite }) }));
  return calls.length ? { content: "", calls } : undefined;
}

/** Small models often answer with a file in a code block. That counts as a write if it is one of those wanted. */
export function wantedAsWrites(content: string, wanted: readonly string[]): FoundCalls | undefined {
  return asWrites(blocksIn(content, wanted).filter(({ path }) => wanted.includes(path)));
}

export const isFileName = (path: string): boolean =>
  SOURCE_FILE.test(path) || /\.(json|toml|txt|ya?ml|mod)$/.test(path);
