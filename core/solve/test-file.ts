import { posix } from "node:path";
import { importsOf } from "../../helpers/code/index.js";
import { unlessRefused } from "../../helpers/errors.js";
import { wordsIn } from "../check/test-files.js";
import type { Assignment } from "./assignment.js";
import type { Example } from "./examples.js";
import { spelledFor } from "./written-calls.js";

const PYTHON_TEST = /(^|\/)(test_[^/]*|[^/]*_test)\.py$/;
const SCRIPT_TEST = /\.(test|spec)\.[cm]?[jt]s$/;
/** Anything else is a text that lacks its quotes. */
const LITERAL = /^(-?\d[\d._e]*$|["'[({]|(True|False|None|true|false|null|undefined)$)/;
const DECIMAL = /^-?\d+\.\d+$/;
const DROPPED = "The model made this value up, and its drafts disagree.";
const GO_PACKAGES = ["bytes", "errors", "fmt", "math", "reflect", "slices", "strings", "testing", "time"];

/** Where new tests go, and how they are written so that the project's runner takes them up. */
export interface TestFile {
  path: string;
  /** What the file holds already. */
  kept?: string;
  /** All that stands before these tests, which use these names. */
  head(names: readonly string[], tests: string): string;
  /** The first line of a test, and what ends it and the file. */
  frame: { opening: string; closing: string };
  /** Tests that compare each call with its value, in a language where any two values can be compared. */
  testsOf?(examples: readonly Example[]): string;
}

/** For the code in a file. Nothing, in another language. */
export async function testFileFor(path: string, feature: string, task: Assignment): Promise<TestFile | undefined> {
  const read = (file: string): string => unlessRefused(() => task.workbench.workspace.read(file)) ?? "";
  if (path.endsWith(".rs")) return inRust(path, feature, read(path));
  const files = await task.list();
  const stem = posix.parse(path).name;
  const pattern = path.endsWith(".py") ? PYTHON_TEST : /\.[cm]?[jt]s$/.test(path) ? SCRIPT_TEST : undefined;
  const tests = files.filter((file) => pattern?.test(file));
  const model = tests.find((file) => posix.basename(file).includes(stem)) ?? tests[0];
  const like = pattern === PYTHON_TEST ? inPython : inScript;
  // With no test to go by, the new one lies beside the code, and is a module if that is one.
  const [beside, isModule] = [path.replace(/\.\w+$/, ".test$&"), /\.m.s$/.test(path) || /^export /m.test(read(path))];
  const file = path.endsWith(".go")
    ? inGo(path, feature, read(path))
    : pattern && (await like(path, feature, model ?? beside, model ? read(model) : isModule ? "import" : ""));
  return file && !files.includes(file.path) ? file : undefined;
}

async function inPython(path: string, feature: string, model: string, text: string): Promise<TestFile> {
  const stem = posix.parse(path).name;
  const dotted = path.replace(/^src\/|(\/__init__)?\.py$/g, "").replaceAll("/", ".");
  const imports = await importsOf(model, text);
  const module = imports.find(({ module }) => module.split(".").at(-1) === stem)?.module ?? dotted;
  const testOf = ({ call, gives = "", dropped }: Example, index: number): string => {
    const skip = dropped ? `    @unittest.skip("${DROPPED}")\n` : "";
    const compare = DECIMAL.test(gives) ? "assertAlmostEqual" : "assertEqual";
    return `${skip}    def test_case_${index + 1}(self):\n        self.${compare}(${call}, ${literal(gives)})\n`;
  };
  return {
    path: posix.join(posix.dirname(model), `test_${stem}_${feature}.py`),
    head: (names) =>
      `import unittest\n\nfrom ${module} import ${names.join(", ")}\n\n\nclass Examples(unittest.TestCase):\n`,
    frame: { opening: `    def test_${feature}(self):\n`, closing: "" },
    testsOf: (examples) =>
      examples
        .map((each) => spelledFor(path, each))
        .map(testOf)
        .join("\n"),
  };
}

async function inScript(path: string, feature: string, model: string, text: string): Promise<TestFile> {
  const folder = posix.dirname(model);
  const relative = posix.relative(folder, path).replace(/^(?!\.\.\/)/, "./");
  const bare = (module: string): string => module.replace(/\.\w+$/, "");
  const known = (await importsOf(model, text)).find(({ module }) => bare(module) === bare(relative));
  // Jest and Mocha make `it` a global. A file of bare assertions is run by Node.
  const runner = ["vitest", "node:test", "@jest/globals", "bun:test"].find((each) => text.includes(each));
  const source = runner ?? (/\b(it|test)\(/.test(text) ? undefined : "node:test");
  const isModule = /^import\b/m.test(text);
  const load = (what: string, from: string): string =>
    isModule ? `import ${what} from ${JSON.stringify(from)};` : `const ${what} = require(${JSON.stringify(from)});`;
  const loadCode = (names: readonly string[]): string => {
    const isDefault = names.length === 1 && wordsIn(known?.text.split(/[{=]|\bfrom\b/)[0] ?? "").includes(names.join());
    return load(isDefault ? names.join() : `{ ${names.join(", ")} }`, known?.module ?? relative);
  };
  const testOf = ({ call, gives = "", dropped }: Example): string => {
    const assertion = DECIMAL.test(gives)
      ? `assert.ok(Math.abs((await ${call}) - ${gives}) < 1e-7)`
      : `assert.deepStrictEqual(await ${call}, ${literal(gives)})`;
    return `it${dropped ? ".skip" : ""}(${JSON.stringify(call)}, async () => {\n  ${assertion};\n});\n`;
  };
  return {
    path: posix.join(folder, `${posix.parse(path).name}-${feature}${SCRIPT_TEST.exec(model)?.[0]}`),
    head: (names) =>
      [load("assert", "node:assert"), ...(source ? [load("{ it }", source)] : []), loadCode(names), "", ""].join("\n"),
    frame: { opening: `it(${JSON.stringify(feature)}, async () => {\n`, closing: "});\n" },
    testsOf: (examples) =>
      examples
        .map((each) => spelledFor(path, each))
        .map(testOf)
        .join("\n"),
  };
}

/** Go refuses an import that nothing uses. */
function inGo(path: string, feature: string, text: string): TestFile {
  const importsFor = (tests: string): string =>
    GO_PACKAGES.flatMap((name) => (new RegExp(`\\b${name}\\.[A-Z]`).test(tests) ? `\t"${name}"\n` : [])).join("");
  return {
    path: path.replace(/\.go$/, `_${feature.toLowerCase()}_case_test.go`),
    head: (_, tests) => `${/^package \w+/m.exec(text)?.[0]}\n\nimport (\n${importsFor(tests)})\n\n`,
    frame: { opening: `func TestCase_${feature}(t *testing.T) {\n`, closing: "}\n" },
  };
}

/** In the file itself, where a test can reach what is private. */
function inRust(path: string, feature: string, text: string): TestFile {
  return {
    path,
    kept: `${text.trimEnd()}\n\n`,
    head: () => `#[cfg(test)]\nmod ${feature}_cases {\n    use super::*;\n\n    #[test]\n`,
    frame: { opening: `    fn ${feature}_works() {\n`, closing: "    }\n}\n" },
  };
}

function literal(value: string): string {
  return LITERAL.test(value) ? value : JSON.stringify(value);
}
