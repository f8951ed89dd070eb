import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Thread } from "../../history/thread.js";
import type { Assignment } from "../assignment.js";
import type { Reading } from "./frame.js";
import { dataFileIn, sampleFile } from "./trial.js";

const FOLDER = "sample_folder";
const IN_FOLDER = { "My notes.txt": "one\ntwo\n", "photo.jpeg": "x\n", "old/copy.txt": "one\ntwo\n" };

/** Files for a new program to be tried on. */
export interface Samples {
  /** Their texts, by path. */
  files: Record<string, string>;
  /** What the program is given. */
  paths: string[];
  /** How its function gets them, if not by name. */
  reading?: Reading;
}

export async function samplesFor(
  input: Reading | "folder",
  { brief, workbench }: Assignment,
  thread: Thread,
): Promise<Samples> {
  if (input === "folder") {
    const files = Object.entries(IN_FOLDER).map(([path, text]) => [`${FOLDER}/${path}`, text]);
    return { files: Object.fromEntries(files), paths: [FOLDER] };
  }
  if (input === "texts") {
    // Two parts of one text have some lines in common, and some of their own.
    const lines = (await sampleFile("sample.txt", brief, thread)).split(/(?<=\n)/);
    const files = { "sample.txt": lines.slice(0, -1).join(""), "other.txt": lines.slice(1).join("") };
    return { files, paths: Object.keys(files), reading: input };
  }
  const name = dataFileIn(brief) ?? (input === "rows" ? "sample.csv" : "sample.txt");
  const files = existsSync(join(workbench.workspace.root, name))
    ? {}
    : { [name]: asPeopleWrite(name, await sampleFile(name, brief, thread)) };
  return { files, paths: [name], reading: name.endsWith(".csv") ? "rows" : "text" };
}

/** A made-up text is too tidy to tell drafts apart. Real ones have blank lines, and lines that come twice. */
function asPeopleWrite(name: string, text: string): string {
  const [first = "", ...rest] = text.split(/(?<=\n)/);
  if (name.endsWith(".csv")) return text + (rest[0] ?? "");
  return /\.(txt|md|log)$/.test(name) ? [first, "\n\n", ...rest, first].join("") : text;
}
