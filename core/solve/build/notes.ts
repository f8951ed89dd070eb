import { fenced } from "../../../helpers/markdown.js";
import { describeExample, type Example, splitWords } from "../examples.js";
import type { Layout, Reading } from "./frame.js";

/** As the starters read a word. */
const NUMBER = /^-?(0|[1-9]\d{0,14})(\.\d+)?$/;
const SHOWN_ROWS = 2;
const SHOWN_EXAMPLES = 6;

interface Program {
  entry?: Layout["entry"];
  reading?: Reading;
  sample?: string;
}

/**
 * What a draft is told of its examples, in the terms of the code that it writes. A made-up value is kept from it, so
 * that their agreeing means something.
 */
export function notesOn(all: readonly Example[], { entry, reading, sample }: Program): string {
  const examples = all
    .filter(({ made_up, gives, dropped }) => !dropped && !(made_up && gives !== undefined))
    .slice(0, SHOWN_EXAMPLES);
  // Shown a made-up text, a draft reads only texts of that very form.
  const file =
    !reading?.startsWith("text") &&
    sample &&
    (reading === "rows" ? rowsIn(sample) : `The file may hold:\n${fenced(sample)}`);
  return [file, entry ? calls(examples, entry, reading) : commands(examples)].filter(Boolean).join("\n\n");
}

/** Of each call in the notes that must return something: its values in their brackets, and that result. */
export function resultsIn(notes: string): [values: string, result: string][] {
  return [...notes.matchAll(/^(\(.*\)) must return (.*)$/gm)].map(([, values = "", result = ""]) => [values, result]);
}

/** Every value in these commands is a number. */
export function takesNumbers(tries: readonly string[]): boolean {
  const words = tries.flatMap((command) => splitWords(command).slice(2));
  return words.length > 0 && words.every((word) => NUMBER.test(word));
}

function commands(examples: readonly Example[]): string {
  const given = examples.filter(({ made_up }) => !made_up);
  return given.length > 0 ? `This must work:\n${given.map(describeExample).join("\n")}` : "";
}

function calls(examples: readonly Example[], entry: Layout["entry"], reading: Reading | undefined): string {
  const lines = examples.flatMap(({ command = "", gives }) => {
    const words = splitWords(command).slice(2);
    const name = entry === "class" ? words.shift()?.replaceAll("-", "_") : "";
    const values = words.map((word, index) => (reading && index === 0 ? reading : literalOf(word)));
    const isPlain =
      name === undefined || (entry === "function" && (reading === "texts" || values.length <= (reading ? 1 : 0)));
    return isPlain
      ? []
      : `${name}(${values.join(", ")})${gives === undefined ? "" : ` must return ${literalOf(gives)}`}`;
  });
  const heading = entry === "class" ? "Its methods are called like this:" : "It gets arguments like these:";
  return lines.length > 0 ? [heading, ...new Set(lines)].join("\n") : "";
}

function rowsIn(table: string): string {
  const [names = [], ...rows] = table
    .trim()
    .split("\n")
    .map((line) => line.split(",").map((cell) => cell.trim().replace(/^"|"$/g, "")));
  const objects = rows
    .slice(0, SHOWN_ROWS)
    .map((row) => `{${names.map((name, index) => `"${name}": ${literalOf(row[index] ?? "")}`).join(", ")}}`);
  return `The rows may be:\n[${objects.join(", ")}]`;
}

function literalOf(word: string): string {
  return NUMBER.test(word) ? word : JSON.stringify(word);
}
