import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff";

const MAX_CHARACTERS = 1 << 20;
const MAX_CHANGED_LINES = 1000;

/** A unified diff for people to read. An undefined side is a file that does not exist. */
export function unifiedDiff(path: string, before: string | undefined, after: string | undefined): string {
  const [from, to] = [
    before === undefined ? "/dev/null" : `a/${path}`,
    after === undefined ? "/dev/null" : `b/${path}`,
  ];
  const header = `--- ${from}\n+++ ${to}\n`;
  const [old, now] = [before ?? "", after ?? ""];
  if (old.length + now.length > MAX_CHARACTERS || `${old}${now}`.includes("\0"))
    return `${header}@@ large or binary @@\n`;
  const options = { context: 3, maxEditLength: MAX_CHANGED_LINES, headerOptions: FILE_HEADERS_ONLY };
  const patch = old && now ? createTwoFilesPatch(from, to, old, now, undefined, undefined, options) : undefined;
  if (patch !== undefined) return patch;
  const [removed, added] = [linesOf(old), linesOf(now)];
  const range = (lines: string[]): string => `${Math.min(1, lines.length)},${lines.length}`;
  const body = [...removed.map((line) => `-${line}\n`), ...added.map((line) => `+${line}\n`)].join("");
  return `${header}@@ -${range(removed)} +${range(added)} @@\n${body}`;
}

export function linesOf(text: string): string[] {
  return text ? text.replace(/\r?\n$/, "").split(/\r?\n/) : [];
}
