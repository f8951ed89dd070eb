import { closest } from "fastest-levenshtein";
import { codeBlocks } from "../../helpers/markdown.js";
import { clip } from "../../helpers/tokens.js";
import { shellQuote } from "../../helpers/words.js";
import type { Thread } from "../history/thread.js";
import { asTurns } from "../history/turns.js";
import type { Reply } from "../model/model.js";
import { callsWrittenIn, literalAt } from "./written-calls.js";

const MOST_MADE_UP = 3;
const BRIEF_TOKENS = 500;
const QUOTED = /"[^"\n]+"|“[^”\n]+”|(?<!\w)'[^'\n]+'(?!\w)/g;
const CALL = /(?<![\w.])([a-z_]\w+)\((?!e?s\))/gi;
const DEFINED = /(?<=^(?:def|(?:export )?function) )\w+(?=\()/gm;
/** A word that is one, and no web or email address. */
const FILE_NAME = /(?<![^\s"'])[\w./-]+\.[a-z]{2,4}(?![^\s"',])/i;
/** The form that the manual shows, at the end of a brief: `3, 4 and "a b" gives 7`. */
const CLOSING_EXAMPLE =
  /(?<=[:.] )((?:(?:"[^"]+"|(?=[^\s",]*\d)[^\s",]+)(?:, | and | ))+)gives ((?:(?! gives |\. ).)+?)\.?\s*$/;
const SIGNATURE = /(?<![\w.])[a-z]\w+\((?!e?s\))[a-z]\w*(, ?[a-z]\w*)*\)/;

/** A use of a new program: a shell command, or a call in its own language. */
export interface Example {
  command?: string;
  call?: string;
  /** What it prints or returns. With none, it only has to run. */
  gives?: string;
  /** It is the model's own, and so weak evidence. */
  made_up?: true;
  /** The drafts agreed against it, so it does not count. */
  dropped?: true;
}

const COPY = "Copy the examples that a text gives, as INPUT => OUTPUT. If it gives none, say none.";
const COMMAND_SHOTS = [
  ["The paint needed for a wall. 3 metres, 4.5 metres and 2 coats gives 2.7 litres", "3 4.5 2 => 2.7"],
  ["Write old.py, which finds the oldest person in a CSV file", "none"],
  [
    "Wrap a text: 'hi you' with the mark x becomes 'xhi youx', and ok with z becomes zokz",
    '"hi you" x => xhi youx\nok z => zokz',
  ],
];
const CALL_SHOTS = [
  ["Write pad.py with pad(text, width): ab and 4 gives '..ab'", 'pad("ab", 4) => "..ab"'],
  ["Write a function oldest(people) that finds the oldest person", "none"],
];

/** The functions that a brief names, written with their brackets. Of those that it defines, only the last is wanted. */
export function functionsIn(brief: string): string[] {
  const defined = brief.match(DEFINED)?.slice(-1);
  return defined ?? [...new Set([...brief.matchAll(CALL)].map(([, name]) => name ?? ""))];
}

/** The first function that a brief writes out with its parameters, such as `pad(text, width)`. */
export function signatureIn(brief: string): string | undefined {
  return SIGNATURE.exec(brief)?.[0];
}

/** The examples that a brief gives. They are the user's word, so one that is not really in it is dropped. */
export async function examplesIn(brief: string, program: string, thread: Thread): Promise<Example[]> {
  const functions = functionsIn(brief);
  const written = [callsWrittenIn(brief, functions), transcriptsIn(brief)].find(({ length }) => length > 0);
  if (written) return written;
  const quote = (text = ""): string => `Text: """${text}"""\nExamples in the text:`;
  const shots = asTurns(
    (functions.length > 0 ? CALL_SHOTS : COMMAND_SHOTS).map(([text, answer = ""]) => [quote(text), answer]),
  );
  // Left to itself, a small model finds no example among code. What it makes up instead is dropped below.
  const begin =
    brief.match(DEFINED) && /\d|["'].*["']/.test(brief.replace(/"""|'''/g, "")) ? `${functions[0]}(` : undefined;
  const reply = await thread.replyTo(
    [{ role: "system", content: COPY }, ...shots, { role: "user", content: quote(clip(brief, BRIEF_TOKENS)) }],
    { begin, maxTokens: 100, temperature: 0, isEnough: (text) => /\n\n|```/.test(text) },
  );
  const known = new Set(wordsOf(`${brief} ${program}`));
  const isInBrief = (text: string): boolean => wordsOf(text).every((word) => known.has(word));
  const copied = pairsIn(reply).filter(({ input, gives }) => isInBrief(input) && isInBrief(gives));
  const examples = (copied.length > 0 ? copied : closingExampleIn(brief)).map(({ input, gives }) => ({
    input: asQuotedIn(brief, input),
    gives: asQuotedIn(brief, gives),
  }));
  if (functions.length > 0)
    return calls(examples, functions).filter((example) => !begin || isCopiedFrom(brief, example));
  const file = program.split(" ").at(-1) ?? "";
  const afterFile = (input: string): string => input.split(file).at(-1)?.trim() ?? "";
  return examples
    .map(({ input, gives }) => ({
      words: examples.length > 1 ? afterFile(input) : withAllNumbers(afterFile(input), gives, brief),
      gives,
      isWhole: input.includes(file),
    }))
    .filter(({ words, gives, isWhole }) => (isWhole || words !== "") && words !== gives && !FILE_NAME.test(words))
    .map(({ words, gives }) => ({
      command: `${program} ${argumentsOf(words, brief)}`.trim(),
      gives: gives.replace(/^(["'`])(.*)\1$/, "$2"),
    }));
}

/** Calls with the values that the model expects, thought up before there is any code to copy them from. */
export async function madeUpCalls(brief: string, thread: Thread): Promise<Example[]> {
  const functions = functionsIn(brief);
  const ask = (text: string, names: string[]): string =>
    `Someone else is working on this: """${text}"""\nWhat should ${names.join(" and ")} return? Give three simple cases, and no code.`;
  const begin = "Three cases, each as CALL => RESULT:\n";
  const reply = await thread.replyTo(
    [
      { role: "user", content: ask("Write half.py with a function half(n)", ["half"]) },
      { role: "assistant", content: `${begin}half(4) => 2\nhalf(0) => 0\nhalf(5) => 2.5` },
      { role: "user", content: ask(clip(brief, BRIEF_TOKENS), functions) },
    ],
    { begin, stop: ["\n\n"], maxTokens: 100 },
  );
  return calls(pairsIn(reply), functions)
    .filter(({ gives = "" }) => literalAt(gives) === gives || !/[=()[\]{}]/.test(gives))
    .slice(0, MOST_MADE_UP)
    .map((example) => ({ ...example, made_up: true }));
}

/** Calls of these functions with their results: the brief's, or else the model's own. `signatures` are no calls. */
export async function callsFor(
  brief: string,
  names: readonly string[],
  thread: Thread,
  signatures: readonly string[] = [],
): Promise<Example[]> {
  const usable = (examples: Example[]): Example[] =>
    examples.filter(({ call = "" }) => names.some((name) => call.startsWith(`${name}(`)) && !signatures.includes(call));
  const inBrief = usable(await examplesIn(brief, "", thread));
  return inBrief.length > 0 ? inBrief : usable(await madeUpCalls(brief, thread));
}

export function describeExample({ command, call, gives }: Example): string {
  const use = `\`${command ?? call}\``;
  return gives === undefined ? use : `${use} ${command ? "prints" : "returns"} ${gives}`;
}

/** Examples written as a session at a prompt need no model to read them. */
function transcriptsIn(brief: string): Example[] {
  const blocks = codeBlocks(brief).map(({ code }) => code);
  const turn = /^[ \t]*(>>>|\$) (.+)\n((?:(?![ \t]*(?:>>>|\$ |"""|'''))[ \t]*\S.*\n)+)/gm;
  return [...`${blocks.length > 0 ? blocks.join("\n") : brief}\n`.replaceAll("\r", "").matchAll(turn)].flatMap(
    ([, prompt, input = "", output = ""]) => {
      const gives = output.replace(/^[ \t]+/gm, "").trim();
      return prompt === "$" ? { command: input.trim(), gives } : { call: input.trim(), gives };
    },
  );
}

function closingExampleIn(brief: string): { input: string; gives: string }[] {
  const [, values, gives] = CLOSING_EXAMPLE.exec(clip(brief, BRIEF_TOKENS)) ?? [];
  return values && gives ? [{ input: values.replace(/("[^"]+")|,? and |, /g, "$1 ").trim(), gives }] : [];
}

/** The line in which a reply was cut off does not count. */
function pairsIn({ content, finish }: Reply): { input: string; gives: string }[] {
  const whole = finish === "length" ? content.replace(/.*$/, "") : content;
  return [...whole.matchAll(/^(.*) => (.+)$/gm)].map(([, input = "", gives = ""]) => ({
    input: input.replace(/^[\s`$-]+(?=\D)|[\s`]+$/g, (cut) => (cut.endsWith("-") ? cut : "")),
    gives: gives.trim(),
  }));
}

function calls(pairs: readonly { input: string; gives: string }[], functions: readonly string[]): Example[] {
  return pairs
    .filter(({ input }) => input.endsWith(")") && functions.some((name) => input.startsWith(`${name}(`)))
    .map(({ input, gives }) => ({ call: input, gives }));
}

/** The values and then the result stand in the brief, in that order and close together. */
function isCopiedFrom(brief: string, { call = "", gives = "" }: Example): boolean {
  const values = wordsOf(call.slice(call.indexOf("(")));
  const pattern = `${values.join("(?: \\S+){0,2} ")}(?: \\S+){0,8} ${wordsOf(gives).join(" ")}`;
  return (
    values.length > 0 && literalAt(gives) === gives && new RegExp(` ${pattern} `).test(` ${wordsOf(brief).join(" ")} `)
  );
}

/** A model tidies the punctuation of what it copies. So a phrase becomes the nearest with its words that the brief quotes. */
function asQuotedIn(brief: string, copied: string): string {
  const quoted = [...brief.matchAll(QUOTED)].map(([phrase]) => phrase.slice(1, -1));
  const restored = (phrase: string): string => {
    const alike = quoted.filter((each) => wordsOf(each).join() === wordsOf(phrase).join());
    return brief.includes(phrase) || alike.length === 0 ? phrase : closest(phrase, alike);
  };
  if (!/["']/.test(copied)) return restored(copied);
  return copied.replace(QUOTED, (phrase) => phrase.charAt(0) + restored(phrase.slice(1, -1)) + phrase.slice(-1));
}

/** Of an example's numbers a model may copy only some. They are all that stand between its first and its result. */
function withAllNumbers(input: string, gives: string, brief: string): string {
  const numbersIn = (text: string): string[] => text.match(/(?<![\w.-])-?\d+(?:\.\d+)?(?![\w-])/g) ?? [];
  const copied = numbersIn(input);
  const before = numbersIn(
    brief
      .slice(0, Math.max(0, brief.lastIndexOf(gives)))
      .split(/[.;]\s|\n/)
      .at(-1) ?? "",
  );
  const isPart = copied.join(" ") === input && copied[0] === before[0] && copied.every((each) => before.includes(each));
  return isPart ? before.join(" ") : input;
}

/** A phrase that the brief puts in quotes is one argument. Nothing in an argument is left for the shell to act on. */
function argumentsOf(text: string, brief: string): string {
  const isPhrase = ["''", '""', "“”", "‘’"].some(([open, close]) => brief.includes(`${open}${text}${close}`));
  const words = isPhrase ? [text] : splitWords(text.replace(/,(?=\s|$)(?=([^"]*"[^"]*")*[^"]*$)/g, ""));
  // Between several figures or phrases, words such as "km in" only make the sentence. One before them may be a command.
  const isValue = (word: string): boolean =>
    /\d/.test(word) || text.includes(`"${word}"`) || text.includes(`'${word}'`);
  const first = words.filter(isValue).length > 1 ? words.findIndex(isValue) : words.length;
  return words
    .filter((word, index) => index < first || isValue(word))
    .map(shellQuote)
    .join(" ");
}

/** A command's words, without their quotes. */
export function splitWords(command: string): string[] {
  const words = command.match(/(?:"[^"]*"|'[^']*'|\\'|\S)+/g) ?? [];
  return words.map((word) => word.replace(/"([^"]*)"|'([^']*)'|\\(')/g, "$1$2$3"));
}

const wordsOf = (text: string): string[] => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
