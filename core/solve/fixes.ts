import { extname } from "node:path";
import { languageOf } from "./languages.js";

const IMPORT = /^(import |<link |from (?!__future__)\S+ import |(const|let|var) .*\brequire\()/;
const REASSIGNED_CONSTANT = /\bconst(?= (\w+) =.*(?<![.\w]|const |let )\1 *([-+*/%]?=(?![=>])|\+\+|--))/gs;
const COMMON_JS_EXPORT = /^module\.exports\b.*[^{\s]\n?/gm;

const PYTHON_MODULES = `sys os re csv json math hashlib random itertools functools collections heapq statistics textwrap
  calendar base64 ipaddress secrets`.split(/\s+/);
const PYTHON_NAMES = {
  datetime: { date: "\\.today\\(", timedelta: "\\(", datetime: "\\.(strptime|now)\\(" },
  fractions: { Fraction: "\\(" },
  collections: { Counter: "\\(", defaultdict: "\\(", deque: "\\(" },
  functools: { reduce: "\\(" },
};

/** Each line, under a regular expression that finds a need for it. A name that the code gives a meaning needs none. */
const PYTHON_IMPORTS: Record<string, string> = Object.fromEntries([
  ...PYTHON_MODULES.map((name) => [unlessBound(name, "\\.\\w"), `import ${name}`]),
  [unlessBound("string", "\\.(ascii_|digits|punctuation)"), "import string"],
  ...Object.entries(PYTHON_NAMES).flatMap(([module, names]) =>
    Object.entries(names).map(([name, use]) => [unlessBound(name, use), `from ${module} import ${name}`]),
  ),
]);

function unlessBound(name: string, use: string): string {
  return `^(?![^]*(import.*|def .*|class |for )\\b${name}\\b)[^]*(?<![.\\w])${name}${use}`;
}

/** Corrects a small model's habitual slips in a new file, and adds the lines that it needs. `imports` are a skill's. */
export function withFixes(path: string, draft: string, imports: Record<string, string> = {}): string {
  const { name } = languageOf(path) ?? {};
  const isScript = name === "JavaScript" || name === "TypeScript" || name === "HTML";
  let code = isScript ? draft.replace(REASSIGNED_CONSTANT, "let") : draft;
  if (extname(path) === ".mjs" && /^export /m.test(code)) code = code.replace(COMMON_JS_EXPORT, "");
  const lines = code.split("\n");
  const needed = Object.entries({ ...imports, ...(name === "Python" && PYTHON_IMPORTS) }).flatMap(([pattern, line]) => {
    const match = new RegExp(pattern).exec(code);
    return match && !lines.includes(line) ? line.replaceAll("$1", () => match[1] ?? "") : [];
  });
  // They go with the code's own imports, which keeps them under a #! line and a docstring.
  const first = lines.findIndex((line) => IMPORT.test(line));
  const top = first < 0 ? Number(code.startsWith("#!")) : first;
  return lines.toSpliced(top, 0, ...needed).join("\n");
}
