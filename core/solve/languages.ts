import { extname } from "node:path";
import type { CommentMark } from "../model/comment-marks.js";

export interface Language {
  name: string;
  /** The usual one first. */
  extensions: string[];
  /** The words that open a code fence, the usual one first. */
  fences: string[];
  /** A small model spends a third of its tokens on comments, though it is asked for none. */
  comments?: CommentMark[];
  /** Lines at the left margin that follow a definition only to show it off. */
  demonstration?: string[];
  /** What a model tends to add under a file that is complete, such as tests. */
  afterword?: string[];
  /** Its files are as often a program's input as they are what a brief asks for. */
  isDocument?: true;
}

const SLASHES: CommentMark[] = [" //", " /*"];
const SCRIPT_DEMONSTRATION = ["\nconsole.log(", "\n// "];

export const LANGUAGES: Language[] = [
  {
    name: "Python",
    extensions: [".py"],
    fences: ["python", "py"],
    comments: [" #", " ##", ' """'],
    demonstration: ["\nprint(", "\n# ", "\nif __name__", "\ndef main("],
    afterword: ["\n\nimport unittest", "\nclass Test", "\ndef test_", "\n# Test", "\n# Unit test"],
  },
  {
    name: "JavaScript",
    extensions: [".js", ".mjs", ".cjs", ".jsx"],
    fences: ["javascript", "js", "jsx"],
    comments: SLASHES,
    demonstration: SCRIPT_DEMONSTRATION,
    afterword: ["\ndescribe(", "\ntest(", "\n// Test"],
  },
  {
    name: "TypeScript",
    extensions: [".ts", ".mts", ".tsx"],
    fences: ["typescript", "ts", "tsx"],
    comments: SLASHES,
    demonstration: SCRIPT_DEMONSTRATION,
  },
  { name: "Go", extensions: [".go"], fences: ["go"], comments: SLASHES },
  { name: "Rust", extensions: [".rs"], fences: ["rust", "rs"], comments: SLASHES },
  { name: "Java", extensions: [".java"], fences: ["java"] },
  { name: "C++", extensions: [".cpp"], fences: ["cpp", "c++"] },
  { name: "C#", extensions: [".cs"], fences: ["csharp", "c#"] },
  { name: "C", extensions: [".c"], fences: ["c"] },
  { name: "Ruby", extensions: [".rb"], fences: ["ruby"] },
  { name: "PHP", extensions: [".php"], fences: ["php"] },
  { name: "Bash", extensions: [".sh"], fences: ["bash", "sh", "shell"] },
  { name: "HTML", extensions: [".html"], fences: ["html"], afterword: ["</body>"], isDocument: true },
  { name: "CSS", extensions: [".css"], fences: ["css"], isDocument: true },
  { name: "Markdown", extensions: [".md"], fences: ["markdown", "md"], isDocument: true },
  { name: "JSON", extensions: [".json"], fences: ["json"], isDocument: true },
  { name: "YAML", extensions: [".yaml", ".yml"], fences: ["yaml", "yml"], isDocument: true },
  { name: "TOML", extensions: [".toml"], fences: ["toml"], isDocument: true },
  { name: "text", extensions: [".txt", ".mod"], fences: ["text", "txt"], isDocument: true },
];

export function languageOf(path: string): Language | undefined {
  return LANGUAGES.find(({ extensions }) => extensions.includes(extname(path).toLowerCase()));
}

export function fenceOf(path: string): string {
  return languageOf(path)?.fences[0] ?? "";
}

/** The comments that a draft is kept from. One in its prompt may have to be copied, or be no comment at all. */
export function commentsToAvoid(path: string, prompt: string): CommentMark[] {
  return languageOf(path)?.comments?.filter((mark) => !prompt.includes(mark)) ?? [];
}

export function isCode(path: string): boolean {
  const language = languageOf(path);
  return language !== undefined && !language.isDocument;
}
