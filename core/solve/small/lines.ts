import { withoutBom } from "../../../helpers/code/layout.js";
import type { Workspace } from "../../../helpers/workspace.js";
import type { Ranked } from "../../find/rank.js";

/** A line of a suspect definition, or what it might be changed to. */
export interface Line {
  found: Ranked;
  /** In its file, counted from 1. */
  line: number;
  /** With its indent, and no line ending. */
  text: string;
  score: number;
}

/** The lines of a definition that the failing test ran, or all of its body if that is not known. */
export function suspectLinesOf(found: Ranked, workspace: Workspace): Line[] {
  const { line: first, endLine, signature } = found.definition;
  const texts = linesOf(workspace.read(found.path));
  const body = first + signature.split("\n").length - 1;
  const all = Array.from({ length: endLine - body + 1 }, (_, index): [number, number] => [body + index, 1]);
  const run = found.lines.size > 0 ? [...found.lines].sort(([a], [b]) => a - b) : all;
  // A wrong condition runs in every test. Only the lines that it leads to are peculiar to those that fail.
  return run.map(([line, value], index) => ({
    found,
    line,
    text: texts[line - 1] ?? "",
    score: found.score * Math.max(value, run[index + 1]?.[1] ?? 0),
  }));
}

export function linesOf(file: string): string[] {
  return withoutBom(file).split(/\r?\n/);
}
