import { linesOf } from "../../helpers/diff.js";

/** Lines that start no statement at the left margin: comments, closing brackets, decorators and directives. */
const NO_STATEMENT = /^($|[\s#/*@{}\])'"])/;
/** Captures the module. */
const IMPORT = /^(?:import|from|use) (?:.*["'](.+)["']|(\S+))/;
/** Captures the name of a function, method or class, at any depth. */
const DEFINITION =
  /^\s*(?:\w+ )*?(?:(?:def|class|function|fn|func) (\w+)|(?!(?:if|for|while|switch|catch|function)\b)(\w+)\(.*\)[^()=]*\{$)/;
const LEADS_IN = /^([#/@]| \*)/;

/**
 * Asked for a whole file, a model often gives only the definitions that it changed. This puts them in the place of
 * their namesakes and keeps the rest. It gives nothing if the place is not plain, or if a definition would be lost that
 * the brief does not name.
 */
export function splice(file: string, code: string, brief: string): string | undefined {
  const [old, block] = [linesOf(file.replace(/^\uFEFF/, "")), linesOf(code.replace(/^\s*\n/, "").trimEnd())];
  const given = new Set(block.map(headOf).filter(Boolean));
  const isGiven = (line: string): boolean => given.has(headOf(line));
  const { start, skipped } = startOf(old, block);
  const next = old.findIndex((line, index) => index >= start && headOf(line) && !isGiven(line));
  const end = next < 0 ? old.length : Math.max(start, endBefore(old, next));
  const [before, replaced, after] = [old.slice(0, start), old.slice(start, end), old.slice(end)];
  const isPart = [...before, ...after].some(headOf);
  const lines = (isPart ? withoutDemonstration(block, old) : block).slice(skipped);

  const mayStay = new Set([...lines.map(nameOf), ...brief.split(/\W+/), undefined]);
  const isPlain = replaced.some(isGiven) && ![...before, ...after].some(isGiven);
  if (!isPlain || isFragment(replaced, lines) || !replaced.every((line) => mayStay.has(nameOf(line)))) return undefined;
  const modules = lines.map(moduleOf);
  const leftOut = replaced.filter((line) => moduleOf(line) && !modules.includes(moduleOf(line)));
  const merged = lines.toSpliced(Math.max(0, modules.findIndex(Boolean)), 0, ...leftOut);
  return `${[...before, ...merged, ...after].join("\n")}\n`;
}

/** Too short to stand for those lines. */
export function isFragment(old: readonly string[], lines: readonly string[]): boolean {
  return lines.length * 2 < old.length - 4;
}

/** Where the file has the block's first line. Failing that, the file's own heading stays, and the block's is `skipped`. */
function startOf(old: readonly string[], block: readonly string[]): { start: number; skipped: number } {
  const [first = ""] = block;
  const hasImports = block.some(moduleOf);
  const opens = (line: string): unknown => headOf(line) || (hasImports && moduleOf(line));
  const same = old.findIndex((line) => (headOf(first) ? headOf(line) === headOf(first) : line === first));
  const start = Math.max(0, old.findIndex(opens));
  if (same >= 0 && !(hasImports && same > start)) return { start: same, skipped: 0 };
  const hasHeading = start > 0 && !first.startsWith("@");
  return {
    start,
    skipped: hasHeading
      ? Math.max(
          0,
          block.findIndex((line) => opens(line) || line.startsWith("@")),
        )
      : 0,
  };
}

/** The end of the statement before the one at `index`, which the comments and blank lines between do not belong to. */
function endBefore(lines: readonly string[], index: number): number {
  return lines.slice(0, index).findLastIndex((line) => line.trim() && !LEADS_IN.test(line)) + 1;
}

/** New statements after the last definition only show it off, and would run whenever the file is imported. */
function withoutDemonstration(block: readonly string[], old: readonly string[]): readonly string[] {
  const known = new Set(old.map(headOf));
  const belongs = (line: string): unknown => known.has(headOf(line)) || nameOf(line) || /^export |=>/.test(line);
  const last = block.findLastIndex((line) => headOf(line) && belongs(line));
  const next = block.findIndex((line, index) => index > last && headOf(line));
  return next < 0 ? block : block.slice(0, endBefore(block, next));
}

/** What a top-level statement is known by, such as `def parse` or `module.exports`. */
function headOf(line: string): string {
  return NO_STATEMENT.test(line) || IMPORT.test(line) ? "" : (line.split(/[(=:{;]/)[0]?.trim() ?? "");
}

const moduleOf = (line: string): string | undefined => IMPORT.exec(line)?.slice(1).find(Boolean);
const nameOf = (line: string): string | undefined => DEFINITION.exec(line)?.slice(1).find(Boolean);
