import { syntaxError } from "../../../helpers/code/index.js";
import { bomOf, withoutBom } from "../../../helpers/code/layout.js";
import { shellQuote } from "../../../helpers/words.js";
import type { Workbench } from "../../../tools/workbench.js";
import { testsIn } from "../../check/comparison.js";
import { firstFailure } from "../../check/feedback.js";
import { runCheck } from "../../check/runs.js";
import type { Failing } from "../../find/coverage.js";
import type { Thread } from "../../history/thread.js";
import type { CheckResult } from "../../outcome.js";
import type { Line } from "./lines.js";

/** A change may make a loop endless. */
const SLOWDOWN = 2;
const LEAST_TIMEOUT_S = 3;

/** Tries changed lines against a failing check, each on a private copy, in the sandbox. */
export class Trials {
  private readonly tried = new Set<string>();
  /** Most changes leave the failure as it is, which a command that runs little else tells sooner. */
  private shortcut: Promise<string | undefined> | undefined;

  constructor(
    private readonly failing: Failing,
    private readonly workbench: Workbench,
    private readonly thread: Thread,
  ) {}

  get count(): number {
    return this.tried.size;
  }

  /** False also for a change that has been tried already. */
  async passes(change: Line): Promise<boolean> {
    const { path } = change.found;
    const label = `trying ${path}:${change.line}: ${change.text.trim()}`;
    const text = withLine(this.workbench.workspace.read(path), change);
    if (this.tried.has(label) || (await syntaxError(path, text))) return false;
    this.tried.add(label);
    this.thread.emit({ type: "progress", label });
    this.shortcut ??= this.findShortcut(path);
    const shortcut = await this.shortcut;
    if (shortcut && !(await this.run(shortcut, path, text)).passed) return false;
    const { check } = this.failing;
    const result = await this.run(check.command, path, text);
    return result.passed && testsIn(result, "passed").length > testsIn(check, "passed").length;
  }

  /** It counts only if it fails just as the check does, since the check may set up more than it. */
  private async findShortcut(path: string): Promise<string | undefined> {
    const { check } = this.failing;
    const { id = "", file = "", message } = firstFailure(check) ?? {};
    const command = /\bpytest( -[\w-]+)*$/.test(check.command)
      ? `${check.command} ${shellQuote(id)}`
      : /\.[cm]?js$/.test(file) && `node ${shellQuote(`./${file}`)}`;
    if (!command) return undefined;
    const result = await this.run(command, path, this.workbench.workspace.read(path));
    return firstFailure(result)?.message === message ? command : undefined;
  }

  private async run(command: string, path: string, text: string): Promise<CheckResult> {
    const { check, seconds } = this.failing;
    const timeoutS = Math.max(LEAST_TIMEOUT_S, seconds * SLOWDOWN);
    const options = { timeoutS, signal: this.thread.signal, env: { BRIEFSMITH_BAIL: "1" } };
    const changed = [{ change: { path, before: null, after: null }, content: Buffer.from(text) }];
    return (await runCheck(this.workbench, { ...check, command }, "current", options, changed)).result;
  }
}

/** A file's text with one line changed, and no other byte. */
export function withLine(file: string, { line, text }: Line): string {
  const lines = withoutBom(file).split("\n");
  return bomOf(file) + lines.with(line - 1, text + (lines[line - 1]?.endsWith("\r") ? "\r" : "")).join("\n");
}
