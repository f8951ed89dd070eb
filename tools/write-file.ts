import { existsSync } from "node:fs";
import * as z from "zod";
import { linesOf, unifiedDiff } from "../helpers/diff.js";
import { ToolError } from "../helpers/errors.js";
import { count } from "../helpers/words.js";
import type { Location } from "../helpers/workspace.js";
import { syntaxError } from "./syntax.js";
import { defineTool, type Tool, type ToolResult } from "./tool.js";
import type { Workbench } from "./workbench.js";

const PLACEHOLDER =
  /^\W*(\.\.\.|…|\/\/|#|\/\*|<!--|--|\[|\().{0,60}\b((rest|remainder) (of|is|unchanged|remains|stays)|(existing|previous|other|remaining) (code|content|functions|methods|lines|tests)|unchanged|same as before|omitted)\b/i;

export function writeFile(bench: Workbench): Tool {
  return defineTool({
    name: "write_file",
    description: "Write a file",
    schema: z.object({
      path: z.string().min(1),
      content: z.string(),
      overwrite: z.boolean().default(false),
      append: z.boolean().default(false),
    }),
    run({ path, content, overwrite, append }) {
      if (/[\\/]$/.test(path)) throw new ToolError("path must name a file. Its folders are made for you.");
      const file = bench.workspace.locate(path, "write");
      if (!existsSync(file.absolute)) return save(bench, file, undefined, content, "Created");
      const before = bench.workspace.read(path);
      if (append) return save(bench, file, before, before + withEndingsOf(before, content), "Appended to");
      const bom = before.startsWith("\uFEFF") && !content.startsWith("\uFEFF") ? "\uFEFF" : "";
      const after = bom + withEndingsOf(before, content);
      if (after === before) return `${file.relative} already has this content.`;
      const made = bench.checkpoint.change(file.relative);
      if (!before || (made?.byProduct && !made.before)) return save(bench, file, before, after, "Rewrote");
      if (!overwrite) {
        throw new ToolError(`${path} exists. Use patch_file to change a part, or set overwrite to true to replace it.`);
      }
      guardOverwrite(bench, file, before, after);
      return save(bench, file, before, after, "Rewrote");
    },
  });
}

/** Writes a file, and tells the model at once if it does not parse. */
export async function save(
  bench: Workbench,
  file: Location,
  before: string | undefined,
  after: string,
  verb: string,
): Promise<ToolResult> {
  const isKnown = verb === "Rewrote" || !before || bench.reading.linesRead(file) === Infinity;
  bench.write(file, before, after);
  if (isKnown) bench.reading.note(file);
  const problem = await syntaxError(file.relative, after);
  const warning = problem ? `\nSyntax error: ${problem}\nFix it, unless more parts follow.` : "";
  return {
    ok: true,
    output: `${verb} ${file.relative} (${count(linesOf(after).length, "line")}).${warning}`,
    diff: unifiedDiff(file.relative, before, after),
  };
}

/** New text takes the line endings that most of the file has. */
export function withEndingsOf(file: string, text: string): string {
  const occurrences = (ending: string): number => file.split(ending).length - 1;
  return file.includes("\r\n") && occurrences("\r\n") * 2 > occurrences("\n") ? text.replace(/\r?\n/g, "\r\n") : text;
}

function guardOverwrite(bench: Workbench, file: Location, before: string, after: string): void {
  const linesRead = bench.reading.linesRead(file);
  if (linesRead !== Infinity && bench.checkpoint.change(file.relative)?.before !== null) {
    const what = linesRead ? `the rest of ${file.relative}, from line ${linesRead + 1}` : file.relative;
    throw new ToolError(`Read ${what} with read_file before you replace it, or use patch_file.`);
  }
  const old = new Set(linesOf(before));
  const lines = linesOf(after);
  const placeholder = lines.find((line) => PLACEHOLDER.test(line.slice(0, 200)) && !old.has(line));
  if (placeholder && (after.length < before.length || lines.length < old.size)) {
    throw new ToolError(`"${placeholder.trim()}" would erase the code it stands for. Use patch_file, or write it all.`);
  }
}
