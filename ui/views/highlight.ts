import { createRequire } from "node:module";
import { extname } from "node:path";
import { visible } from "../terminal/style.js";
import { Html, html } from "./html.js";

/** The part of highlight.js in use. Its own declarations would bring the browser's globals into every file. */
interface Highlighter {
  newInstance(): Highlighter;
  getLanguage(name: string): object | undefined;
  registerLanguage(name: string, grammar: unknown): void;
  highlight(text: string, options: { language: string; ignoreIllegals: boolean }): { value: string };
}

/** Beyond these, a grammar's regular expressions can take seconds. */
const MOST_CHARACTERS = 100_000;
const LONGEST_LINE = 1000;

const EXTENSIONS: Record<string, string> = {
  bash: "sh bash zsh",
  c: "c h",
  cpp: "cc cpp hpp",
  csharp: "cs",
  css: "css",
  go: "go",
  ini: "ini toml cfg",
  java: "java",
  javascript: "js mjs cjs jsx",
  json: "json jsonl",
  kotlin: "kt",
  markdown: "md",
  php: "php",
  python: "py",
  ruby: "rb",
  rust: "rs",
  sql: "sql",
  swift: "swift",
  typescript: "ts mts cts tsx",
  xml: "html htm xml svg vue",
  yaml: "yaml yml",
};
const EMBEDDED: Record<string, string[]> = { xml: ["css", "javascript"], javascript: ["xml"], typescript: ["xml"] };

let engine: Highlighter | undefined;

/** One piece of markup for each line, coloured by the path's extension, which may also be a language's name. */
export function highlightLines(lines: readonly string[], path: string): Html[] {
  const extension = extname(path).slice(1).toLowerCase();
  const language = Object.keys(EXTENSIONS).find((name) => `${name} ${EXTENSIONS[name]}`.split(" ").includes(extension));
  const text = lines.map(visible).join("\n");
  if (!language || !text || text.length > MOST_CHARACTERS || lines.some((line) => line.length > LONGEST_LINE))
    return lines.map((line) => html`${line}`);
  const { value } = engineFor(language).highlight(text, { language, ignoreIllegals: true });
  // A comment or string can span lines, so each line closes its spans and the next opens them again.
  const open: string[] = [];
  return value.split("\n").map((line) => {
    const carried = open.join("");
    for (const [tag] of line.matchAll(/<[^>]+>/g)) {
      if (tag === "</span>") open.pop();
      else open.push(tag);
    }
    return new Html(carried + line + "</span>".repeat(open.length));
  });
}

/** Grammars load on first use, which keeps them out of every start-up. */
function engineFor(language: string): Highlighter {
  const load = createRequire(import.meta.url);
  engine ??= (load("highlight.js/lib/core") as Highlighter).newInstance();
  for (const name of [language, ...(EMBEDDED[language] ?? [])]) {
    if (!engine.getLanguage(name)) engine.registerLanguage(name, load(`highlight.js/lib/languages/${name}`));
  }
  return engine;
}
