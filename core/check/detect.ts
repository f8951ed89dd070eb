import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { readIfPresent } from "../../helpers/files.js";
import { searchPath } from "../../helpers/sandbox/environment.js";
import { shellQuote } from "../../helpers/words.js";

const PYTHON = process.platform === "win32" ? "python" : "python3";
const PYTHON_TEST = /^(test_.*|.*_test|tests?)\.py$/;

interface Manifest {
  scripts?: Record<string, string>;
  dependencies?: object;
  devDependencies?: object;
  main?: string;
}

/** The project's own test command, if it has one. */
export function findTestCommand(root: string, network: boolean): string | undefined {
  const manifest = readManifest(root);
  const script = manifest?.scripts?.test;
  if (typeof script === "string" && !script.includes("no test specified")) {
    return `${network ? installStep(root, manifest) : ""}npm test`;
  }
  if (existsSync(join(root, "go.mod"))) return "go test ./...";
  if (existsSync(join(root, "Cargo.toml"))) return "cargo test";
  const pytest = findPythonTests(root);
  if (pytest) return pytest;
  const hasNodeTests = [".", "test", "tests"].some((folder) =>
    namesIn(root, folder).some((name) => /\.test\.[cm]?js$/.test(name)),
  );
  return hasNodeTests && !installStep(root, manifest) && !manifest?.devDependencies ? "node --test" : undefined;
}

/** The command that starts the project from its own folder. `files` are those that the task wrote. */
export function findRunCommand(root: string, files: readonly string[]): string | undefined {
  const manifest = readManifest(root);
  const script = ["start", "dev"].find((name) => manifest?.scripts?.[name]);
  if (script) return `${installStep(root, manifest)}${script === "start" ? "npm start" : "npm run dev"}`;
  if (existsSync(join(root, "index.html"))) return `${PYTHON} -m http.server --bind 127.0.0.1`;
  if (existsSync(join(root, "src/main.rs"))) return "cargo run";
  if (existsSync(join(root, "go.mod")) && existsSync(join(root, "main.go"))) return "go run .";
  const programs = files.filter((file) => /\.(py|[cm]?js|sh)$/.test(file) && !/test|spec|__init__/i.test(file));
  const mains = [manifest?.main ?? [], ["main.py", "app.py", "cli.js", "index.js", "main.js"]].flat();
  const main = [...mains, ...programs].find((file) => typeof file === "string" && existsSync(join(root, file)));
  if (!main) return undefined;
  const runner = main.endsWith(".py") ? PYTHON : main.endsWith(".sh") ? "bash" : `${installStep(root, manifest)}node`;
  return `${runner} ${shellQuote(main.replace(/^-/, "./-"))}`;
}

/** Whether a command that did not fail ran no test at all. */
export function ranNoTest(root: string, command: string, exitCode: number | null, output: string): boolean {
  if (exitCode === 5 && /no tests ran|\d+ deselected/i.test(output)) return true;
  if (exitCode !== 0) return false;
  const script = /npm (run )?test$/.test(command) ? readManifest(root)?.scripts?.test : undefined;
  if (script?.split(/&&|;|\|\|/).every((part) => /^\s*(echo\b.*|true|exit 0|:)?\s*$/.test(part))) return true;
  const ranSome = /^[#ℹ] pass [1-9]|\b[1-9]\d* pass(ed|ing)|^ok\s+\S+\s+(?!.*no tests to run)\S|^Ran [1-9]/m;
  const ranNone = /^[#ℹ] pass 0|\b0 pass(ed|ing)|^Ran 0 tests|no tests? (files|found|ran|to run)|^\d+ skipped in /im;
  return ranNone.test(output) && !ranSome.test(output);
}

function findPythonTests(root: string): string | undefined {
  const folder = [".", "tests", "test"].find((name) => namesIn(root, name).some((file) => PYTHON_TEST.test(file)));
  const settings = ["pyproject.toml", "setup.cfg", "tox.ini"].map((name) => readIfPresent(join(root, name)) ?? "");
  const usesPytest =
    settings.some((text) => /^\[(tool[.:])?pytest/m.test(text)) ||
    ["pytest.ini", "conftest.py", "tests/conftest.py"].some((name) => existsSync(join(root, name)));
  const isNested = namesIn(root, "tests").some((name) =>
    namesIn(root, `tests/${name}`).some((file) => PYTHON_TEST.test(file)),
  );
  if (!folder && !usesPytest && !isNested) return undefined;
  const environment = [".venv/bin", "venv/bin"].find((bin) => existsSync(join(root, bin, "python")));
  const python = environment ? `${environment}/python` : PYTHON;
  const hasPytest = (environment ? [join(root, environment)] : searchPath()).some((bin) =>
    existsSync(join(bin, "pytest")),
  );
  const tests = namesIn(root, folder ?? ".").filter((file) => PYTHON_TEST.test(file));
  const usesUnittest = tests.some((file) => readIfPresent(join(root, folder ?? ".", file))?.includes("unittest"));
  if (usesPytest || !usesUnittest || (hasPytest && tests.every((file) => file.includes("_"))))
    return `${python} -m pytest -q`;
  return `${python} -m unittest discover -s ${folder} -p "*test*.py"`;
}

function installStep(root: string, manifest: Manifest | undefined): string {
  const needed = Object.keys({ ...manifest?.dependencies, ...manifest?.devDependencies }).length > 0;
  return needed && !existsSync(join(root, "node_modules")) ? "npm install && " : "";
}

export function parseManifest(text: string | undefined): (Manifest & Record<string, unknown>) | undefined {
  try {
    return JSON.parse(text?.replace(/^\uFEFF/, "") ?? "") ?? undefined;
  } catch {
    return undefined;
  }
}

function readManifest(root: string): Manifest | undefined {
  return parseManifest(readIfPresent(join(root, "package.json")));
}

function namesIn(root: string, folder: string): string[] {
  const path = join(root, folder);
  return statSync(path, { throwIfNoEntry: false })?.isDirectory() ? readdirSync(path) : [];
}
