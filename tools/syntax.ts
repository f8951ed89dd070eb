import { execFile } from "node:child_process";
import { tmpdir } from "node:os";
import { extname } from "node:path";
import { messageOf } from "../helpers/errors.js";
import { commandEnvironment } from "../helpers/sandbox/environment.js";
import { shorten } from "../helpers/words.js";

const MAX_CHARACTERS = 1 << 20;
/** acorn finds more faults than sucrase does, but its time grows with the square of the names in a scope. */
const MAX_ACORN_CHARACTERS = 50_000;
const PARSE_PYTHON = `import ast,sys
try: ast.parse(sys.stdin.buffer.read())
except SyntaxError as e: print(f"{e.msg} ({e.lineno}:{e.offset})")`;

/** The first syntax error in a file, with its line, where a checker is at hand. None of the file is run. */
export async function syntaxError(path: string, text: string): Promise<string | undefined> {
  if (text.length > MAX_CHARACTERS) return undefined;
  const problem = await check(path, text.replace(/^\uFEFF/, ""));
  const [, message, line] = /^(.*) \((\d+):\w+\)$/s.exec(problem ?? "") ?? [];
  return line ? `${message} at line ${line}: ${shorten(text.split("\n")[Number(line) - 1] ?? "", 100)}` : problem;
}

async function check(path: string, text: string): Promise<string | undefined> {
  const extension = extname(path).toLowerCase();
  if (extension === ".py") return checkPython(text);
  if (extension === ".json") {
    const allowsComments = /[tj]sconfig|\.vscode|devcontainer|eslintrc/i.test(path);
    return allowsComments ? undefined : failureOf(() => JSON.parse(text));
  }
  if (/^\.[cm]?tsx?$|^\.jsx$/.test(extension)) return checkWithSucrase(text, extension);
  if (!/^\.[cm]?js$/.test(extension)) return undefined;
  if (text.length > MAX_ACORN_CHARACTERS) return checkWithSucrase(text, ".jsx");
  const { parse } = await import("acorn");
  const as = (sourceType: "module" | "commonjs"): string | undefined =>
    failureOf(() => parse(text, { ecmaVersion: "latest", sourceType }));
  const problem = as(extension === ".cjs" ? "commonjs" : "module");
  if (!problem || extension !== ".js") return problem;
  return as("commonjs") && (/<\/\w*>|\/>/.test(text) ? checkWithSucrase(text, ".jsx") : problem);
}

async function checkWithSucrase(text: string, extension: string): Promise<string | undefined> {
  const { transform } = await import("sucrase");
  const transforms = (["typescript", "jsx"] as const).filter((kind) => extension.includes(kind === "jsx" ? "x" : "t"));
  return failureOf(() => transform(text, { transforms, disableESTransforms: true }));
}

function checkPython(text: string): Promise<string | undefined> {
  const options = { cwd: tmpdir(), env: commandEnvironment(tmpdir(), false), timeout: 10_000 };
  return new Promise((resolve) => {
    const python = execFile("python3", ["-I", "-S", "-c", PARSE_PYTHON], options, (error, output) =>
      resolve((!error && output.trim()) || undefined),
    );
    python.stdin?.on("error", () => undefined).end(text);
  });
}

function failureOf(parse: () => unknown): string | undefined {
  try {
    parse();
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}
