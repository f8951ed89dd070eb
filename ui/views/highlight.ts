import { extname } from "node:path";
import { visible } from "../../helpers/words.js";
import { createHighlighter, type Highlighter } from "./grammars.mjs";
import { Html, html } from "./html.js";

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

let highlight: Highlighter | undefined;

/** One piece of markup for each line, coloured by the path's extension, which may also be a language's name. */
export function highlightLines(lines: readonly string[], path: string): Html[] {
  const extension = extname(path).slice(1).toLowerCase();
  const language = Object.keys(EXTENSIONS).find((name) => `${name} ${EXTENSIONS[name]}`.split(" ").includes(extension));
  const text = lines.map(visible).join("\n");
  if (!language || !text || text.length > MOST_CHARACTERS || lines.some((line) => line.length > LONGEST_LINE))
    return lines.map((line) => html`${line}`);
  highlight ??= createHighlighter();
  // A comment or string can span lines, so each line closes its spans and the next opens them again.
  const open: string[] = [];
  return highlight(text, language)
    .split("\n")
    .map((line) => {
      const carried = open.join("");
      for (const [tag] of line.matchAll(/<[^>]+>/g)) {
        if (tag === "</span>") open.pop();
        else open.push(tag);
      }
      return new Html(carried + line + "</span>".repeat(open.length));
    });
}
