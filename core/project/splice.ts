import { linesOf } from "../../helpers/diff.js";

/** Lines at the left margin that start nothing: comments, closing brackets, decorators and imports. */
const NO_STATEMENT = /^($|[\s#/*@{}\])'"]|(import|from|use) )/;
const LEADS_IN = /^($|[#/@]| \*)/;

/**
 * Asked for a whole file, a model often gives only the definitions that it changed. This puts them in the place of
 * their namesakes and keeps the rest. It gives nothing if the place is not plain.
 */
export function splice(file: string, code: string): string | undefined {
  const [old, lines] = [linesOf(file.replace(/^\uFEFF/, "")), linesOf(code.replace(/^\s*\n/, "").trimEnd())];
  const given = new Set(lines.map(headOf).filter(Boolean));
  const isGiven = (line: string): boolean => given.has(headOf(line));
  const [first = ""] = lines;
  const start = Math.max(
    0,
    old.findIndex((line) => (headOf(first) ? headOf(line) === headOf(first) : line === first)),
  );
  let end = old.findIndex((line, index) => index >= start && headOf(line) && !isGiven(line));
  if (end < 0) end = old.length;
  else while (end > start && LEADS_IN.test(old[end - 1] ?? "")) end--;
  const [before, replaced, after] = [old.slice(0, start), old.slice(start, end), old.slice(end)];
  const isPlain = replaced.some(isGiven) && ![...before, ...after].some(isGiven) && !isFragment(replaced, lines);
  return isPlain ? `${[...before, ...lines, ...after].join("\n")}\n` : undefined;
}

/** Too short to stand for those lines, as a class with one of its methods would be. */
export function isFragment(old: readonly string[], lines: readonly string[]): boolean {
  return lines.length * 2 < old.length - 4;
}

/** What a top-level statement is known by, such as `def parse` or `module.exports`. */
function headOf(line: string): string {
  return NO_STATEMENT.test(line) ? "" : (line.split(/[(=:{;]/)[0]?.trim() ?? "");
}
