import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { ToolError } from "./errors.js";

export const DEPENDENCY_FOLDERS: readonly string[] = ["node_modules", ".venv", "venv"];
export const CACHE_FOLDERS: readonly string[] = ["__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache"];

/** The workspace's own ignore files count, with or without git. Those above it do not: they may ignore it whole. */
const COMMON = [
  "--no-config",
  "--hidden",
  "--no-require-git",
  "--no-ignore-parent",
  "--no-messages",
  "--path-separator=/",
];
const SKIPPED = [".git", ...DEPENDENCY_FOLDERS, ...CACHE_FOLDERS].map((name) => `--glob=!${name}`);

/** Runs ripgrep over a path in `root`, and passes on each line until `take` returns false. */
export async function ripgrep(
  root: string,
  path: string,
  args: readonly string[],
  take: (line: string) => boolean,
  signal?: AbortSignal,
): Promise<void> {
  const { rgPath } = await import("@vscode/ripgrep");
  const rootIgnore = path && existsSync(join(root, ".gitignore")) ? ["--ignore-file=.gitignore"] : [];
  const child = spawn(rgPath, [...COMMON, ...rootIgnore, ...args, ...SKIPPED, "--", `./${path}`], {
    cwd: root,
    signal,
    stdio: ["ignore", "pipe", "pipe"],
  });
  let complaint = "";
  let wantsMore = true;
  child.stderr.on("data", (chunk: Buffer) => {
    complaint += chunk.toString();
  });
  let unfinished = "";
  child.stdout.setEncoding("utf8").on("data", (text: string) => {
    const lines = (unfinished + text).split("\n");
    unfinished = lines.pop() ?? "";
    wantsMore &&= lines.every((line) => take(line.replace(/^\.\//, "")));
    if (!wantsMore) child.kill();
  });
  const code = await new Promise((resolve, reject) => child.on("close", resolve).on("error", reject));
  if (code === 2 && /regex|glob/.test(complaint)) throw new ToolError(complaint.trim());
}
