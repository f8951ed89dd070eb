import { linesOf } from "../../helpers/diff.js";

/** Lines that start no statement at the left margin: comments, closing brackets, decorators and directives. */
const NO_STATEMENT = /^($|[\s#/*@{}\])'"])/;
/** Captures the module. */
const IMPORT = /^(?:import|from|use) (?:.*["'](.+)["']|(\S+))/;
const LEADS_IN = /^($|[#/@]| \*)/;

/**
 * Asked for a whole file, a model often gives only the definitions that it changed. This puts them in the place of
 * their namesakes and keeps the rest. It gives nothing if the place is not plain.
 */
export function splice(file: string, code: string): string | undefined {
  const [old, lines] = [linesOf(file.replace(/^\uFEFF/, "")), linesOf(code.replace(/^\s*\n/, "").trimEnd())];
  const given = new Set(lines.map(headOf).filter(Boolean));
  const isGiven = (line: string): boolean => given.has(headOf(line));
  const start = startIn(old, lines);
  let end = old.findIndex((line, index) => index >= start && headOf(line) && !isGiven(line));
  if (end < 0) end = old.length;
  else while (end > start && LEADS_IN.test(old[end - 1] ?? "")) end--;
  const [before, replaced, after] = [old.slice(0, start), old.slice(start, end), old.slice(end)];
  const isPlain = replaced.some(isGiven) && ![...before, ...after].some(isGiven) && !isFragment(replaced, lines);
  const modules = lines.map(moduleOf);
  const leftOut = replaced.filter((line) => moduleOf(line) && !modules.includes(moduleOf(line)));
  const merged = lines.toSpliced(Math.max(0, modules.findIndex(Boolean)), 0, ...leftOut);
  return isPlain ? `${[...before, ...merged, ...after].join("\n")}\n` : undefined;
}

/** Where the file has the block's first line. Failing that, what comes before its imports or its code stays. */
function startIn(old: readonly string[], lines: readonly string[]): number {
  const [first = ""] = lines;
  const same = old.findIndex((line) => (headOf(first) ? headOf(line) === headOf(first) : line === first));
  const hasImports = lines.some(moduleOf);
  const opening = old.findIndex((line) => headOf(line) || (hasImports && moduleOf(line)));
  return same < 0 || (hasImports && same > opening) ? Math.max(0, opening) : same;
}

/** Too short to stand for those lines, as a class with one of its methods would be. */
export function isFragment(old: readonly string[], lines: readonly string[]): boolean {
  return lines.length * 2 < old.length - 4;
}

/** What a top-level statement is known by, such as `def parse` or `module.exports`. */
function headOf(line: string): string {
  return NO_STATEMENT.test(line) || IMPORT.test(line) ? "" : (line.split(/[(=:{;]/)[0]?.trim() ?? "");
}

function moduleOf(line: string): string | undefined {
  return IMPORT.exec(line)?.slice(1).find(Boolean);
}
