import { extname } from "node:path";
import { codeBlocks } from "../../../helpers/markdown.js";
import { clip } from "../../../helpers/tokens.js";
import { shellQuote } from "../../../helpers/words.js";
import type { Thread } from "../../history/thread.js";
import { asTurns } from "../../history/turns.js";
import type { ChatMessage } from "../../model/model.js";
import { chooseAbout } from "../choose.js";
import { splitWords } from "../examples.js";
import type { Reading } from "./frame.js";

/** The inputs that a new program is tried on. All of them are made up by the model. */

const MOST_COMMANDS = 6;
const MOST_VALUES = 4;
const MOST_NEARBY = 6;
const LEAST_TRIES = 3;
const BRIEF_TOKENS = 300;
const REPLY_TOKENS = 130;
const SAMPLE_LINES = 7;
const DATA_FILE = /(?<=^|[\s"'])[\w-]+\.(csv|tsv|txt|md|log|json|html)(?=$|[\s"',.])/;
const PATH = /^(~|[A-Z]:|\.\.?)?[\\/]|\w[\\/]$/;
const VALUE_SHOTS = [
  ["The paint that a wall needs, from its width, height and coats", "3 4.5 2\n10.25 2.4 1\n6 17 3"],
  ["The spread of some numbers", "7 2 15\n40 3.5 100 8\n-2 9"],
  ["Shout a text", 'ok\n"Fuzzy, why jump at 5 to 12?"\n"a big black fox"'],
];

type Input = "values" | "folder" | Reading;

export async function inputOf(brief: string, thread: Thread): Promise<Input> {
  if (/\bcsv\b/i.test(brief)) return "rows";
  const hasFile = await chooseAbout(brief, thread, "Does the request mention a file?", [
    ["No, it mentions no file", false],
    ["Yes, it mentions a file", true],
    ["Yes, it mentions a CSV file", true],
    ["Yes, it mentions a folder", true],
  ]);
  return hasFile ? filesOf(brief, thread) : "values";
}

/** For a program that is known to read something. */
export function filesOf(brief: string, thread: Thread): Promise<Input> {
  return chooseAbout<Input>(brief, thread, "What is its input?", [
    ["A text file", "text"],
    ["Two text files", "texts"],
    ["A folder", "folder"],
  ]);
}

/** Commands that give a program values, thought up before there is any code. They go on from those `known`. */
export async function valueCommands(
  brief: string,
  program: string,
  known: readonly string[],
  thread: Thread,
): Promise<string[]> {
  const ask = "Give different commands that try it out, with realistic values and no options. No code or output.";
  const shots = asTurns(
    VALUE_SHOTS.map(([text = "", values = ""]) => [
      about(text, ask).content,
      `\`\`\`sh\n${values.replace(/^/gm, `${program} `)}\n\`\`\``,
    ]),
  );
  const begin = known.map((command) => `${command}\n`).join("");
  const most = Math.max(MOST_VALUES, known.length + 2);
  const commands = await commandsAfter(thread, [...shots, about(brief, ask)], program, most, begin);
  return commands.filter((command) => command !== program && !/ --?[a-z]/i.test(command) && !known.includes(command));
}

/** The command with one of its numbers changed at a time. That costs no tokens, but may leave what the program is for. */
export function nearbyCommands(command: string): string[] {
  const words = splitWords(command);
  const others = (value: number): number[] => [value * 3, value + 1, 1, value * 2, value - 1, Math.round(value / 2)];
  const variants = words.map((word, at) =>
    /^\d{1,6}$/.test(word) ? others(Number(word)).map((other) => words.with(at, String(other))) : [],
  );
  const inTurn = others(0).flatMap((_, round) => variants.flatMap((each) => each.slice(round, round + 1)));
  const commands = new Set(inTurn.map((each) => each.map(shellQuote).join(" ")));
  return [...commands].filter((each) => each !== command).slice(0, MOST_NEARBY);
}

/** Takes out of a command the words that follow a figure in `all` that try the program, as "km" does. They are no values. */
export function withoutUnits(command: string, all: readonly string[]): string {
  const tries = [...new Set(all)].map(splitWords);
  const words = splitWords(command);
  const isUnit = (word: string, at: number): boolean =>
    /^\p{L}+$/u.test(word) && tries.every((each) => each[at] === word && /\d$/.test(each[at - 1] ?? ""));
  const kept = words.filter((word, at) => !isUnit(word, at));
  return tries.length < LEAST_TRIES || kept.length === words.length ? command : kept.map(shellQuote).join(" ");
}

/** Goes on from the draft's own conversation, which the server still holds. */
export async function draftCommands(
  program: string,
  usage: string,
  draft: readonly ChatMessage[],
  thread: Thread,
): Promise<string[]> {
  const isSession = usage.includes("\n");
  const ask = [
    usage,
    isSession
      ? "Give a short session that first adds two things, and then tries each other command once."
      : "Give up to three commands that try it out with realistic values.",
    `One a line, each starting with ${program}. Put quotes round a value with a space in it. No comments or output.`,
  ];
  const messages: ChatMessage[] = [...draft, { role: "user", content: ask.filter(Boolean).join("\n") }];
  // Told to use quotes, a small model uses none. It goes on with them once they are begun.
  const [, adding] = /^Usage: (.+? [a-z-]+) [A-Z]\S* [A-Z]/.exec(isSession ? usage : "") ?? [];
  const commands = await commandsAfter(
    thread,
    messages,
    program,
    isSession ? MOST_COMMANDS : 3,
    adding && `${adding} "`,
  );
  return commands.flatMap((command) => fitted(command, usage) ?? []);
}

/** Joins the words that a command has beyond its usage's, as the program does, so that they are told as one value. Nothing, for a command that the program lacks. */
function fitted(command: string, usage: string): string | undefined {
  const words = splitWords(command);
  const forms = usage.split("\n").map((line) => line.split(" ").slice(1));
  const form = forms.length > 1 ? forms.find((each) => each[2]?.startsWith(words[2] ?? "")) : forms[0];
  if (!form) return undefined;
  const last = form.length - 1;
  if (last < 2 || words.length <= last + 1 || form[last]?.endsWith("...")) return command;
  // A closing number is a value of its own, as in "add The Matrix 5".
  const first = forms.length > 1 ? 3 : 2;
  const after = last > first && /^[\d.]+$/.test(words.at(-1) ?? "") ? words.splice(-1) : [];
  const at = last - after.length;
  return [...words.slice(0, at), words.slice(at).join(" "), ...after].map(shellQuote).join(" ");
}

export async function sampleFile(name: string, brief: string, thread: Thread): Promise<string> {
  const isTable = name.endsWith(".csv");
  const ask = `Write a realistic ${name} to try it on: ${isTable ? "the column names, and five rows" : "five short lines"}, in no order. No code.`;
  const isEnough = (text: string): boolean => text.split("\n").length > SAMPLE_LINES + 1;
  const text = await blockAfter(thread, [about(brief, ask)], isTable ? "csv\n" : "text\n", isEnough);
  const lines = text.trim().split("\n").slice(0, SAMPLE_LINES);
  const whole = lines.filter((line) => !isTable || line.split(",").length === lines[0]?.split(",").length);
  return `${whole.join("\n")}\n`;
}

/** The first data file that a text names. */
export function dataFileIn(text: string): string | undefined {
  return DATA_FILE.exec(text)?.[0];
}

/** The model may misname the program. Each word is quoted afresh, so nothing of the model's is left for the shell to act on. */
async function commandsAfter(
  thread: Thread,
  messages: ChatMessage[],
  program: string,
  most: number,
  begin = "",
): Promise<string[]> {
  const commandsIn = (text: string): string[] =>
    [...text.matchAll(/^(?:[$#] )*\w+ +(?:\.\/)?(\S+)(.*)\n/gm)]
      .filter(([, file = "", rest = ""]) => extname(file) === extname(program) && !/\s[<>|&]/.test(rest))
      .map(([, , rest = ""]) =>
        [program, ...splitWords(rest.replace(/\s+#.*/, "")).map(inProject)].join(" ").replace(/( \.)+$/, " ."),
      );
  const isEnough = (text: string): boolean => commandsIn(text).length >= most;
  const commands = commandsIn(await blockAfter(thread, messages, `sh\n${begin}`, isEnough));
  return commands.filter((command, index) => command !== commands[index - 1]).slice(0, most);
}

/** An invented path stands for a file in the project, or for the project's folder. */
function inProject(word: string): string {
  return PATH.test(word) ? (dataFileIn(word.split(/[\\/]/).at(-1) ?? "") ?? ".") : shellQuote(word);
}

function about(brief: string, ask: string): ChatMessage {
  return { role: "user", content: `Someone else is working on this: """${clip(brief, BRIEF_TOKENS)}"""\n${ask}` };
}

async function blockAfter(
  thread: Thread,
  messages: ChatMessage[],
  opening: string,
  isEnough: (text: string) => boolean,
): Promise<string> {
  const options = { begin: `\`\`\`${opening}`, stop: ["\n```"], maxTokens: REPLY_TOKENS, temperature: 0.2, isEnough };
  return (codeBlocks(await thread.query(messages, options))[0]?.code ?? "").replace(/```\s*$/, "\n");
}
