import { dirname, join } from "node:path";
import { type Definition, namesIn, outline } from "../../../helpers/code/index.js";
import { readUserText } from "../../../helpers/files.js";
import type { Skill } from "../../context-loader.js";
import type { Thread } from "../../history/thread.js";
import type { Frame } from "../assignment.js";
import { chooseAbout } from "../choose.js";
import { type Example, functionsIn } from "../examples.js";
import { isCode } from "../languages.js";
import { asListed } from "./methods.js";

const CODE = /\{\{code\}\}\n?/;
const PREFACE =
  /^(?:\{\{example\}\}\n(?<brief>.*?)\n\{\{answer\}\}\n(?<code>.*?)\n)?\{\{ask\}\}\n(?<ask>.*?)\n\{\{reply\}\}\n/s;
const INCLUDE = /^\{\{include ([\w.-]+)\}\}\n?/gm;
const ENTRY = /\{\{(function|class)\}\}/;
/** An option, a command in backticks or a session at a prompt. */
const COMMAND_LINE = /(^|[\s([])--?[a-z]|`|^\s*(\$|>>>) /m;

/** What a program's function is given in place of the name of a file. */
export type Reading = "text" | "texts" | "rows";

/** A frame as its skill has it. With an `entry`, the model writes only that, and the tail makes a command of it. */
export interface Layout {
  head: string;
  tail: string;
  entry?: "function" | "class";
  /** How the entry is asked for, if not as a plain function. */
  ask?: string;
  example?: Frame["example"];
}

/** What a starter is told beside the name of the function. It is written as JSON into Python too, so nothing is true or null. */
export interface EntrySettings {
  reads?: Reading;
  /** Of a number that it returns. */
  places?: number;
  /** Between the items of a list that it returns, if they go on one line. */
  between?: string;
  /** It has only been tried on numbers. */
  takes?: "numbers";
  /** What might be typed in a page's fields. */
  samples?: string[];
}

const GIVEN = {
  values: "the inputs as parameters",
  text: "the file's text, as one string,",
  texts: "the two files' texts, each as one string,",
  rows: "the file's rows, as a list with each row's values by column name,",
};

/** The skill's frame that suits the brief. One that names its files, functions or options has laid the code out itself. */
export async function layoutFor(
  { path, frames = {}, writes = "" }: Skill,
  brief: string,
  thread: Thread,
  isOneFile: boolean,
): Promise<Layout | undefined> {
  const options = Object.entries(frames);
  const [first] = options;
  if (!first || (isCode(writes) && functionsIn(brief).length > 0)) return undefined;
  const file = options.length > 1 ? await chooseAbout(brief, thread, "Which kind is it?", options) : first[1];
  const own = join(dirname(path), file);
  const text = readUserText(own).replace(INCLUDE, (_, name: string) => readUserText(join(dirname(own), name)));
  const [head = "", tail = ""] = text.replace(PREFACE, "").split(CODE);
  const entry = ENTRY.exec(tail)?.[1] as Layout["entry"];
  const isLaidOut = !isOneFile || (isCode(writes) && COMMAND_LINE.test(brief));
  const { ask, brief: asked, code } = PREFACE.exec(text)?.groups ?? {};
  const example = asked && code ? { brief: asked, code } : undefined;
  return entry && isLaidOut ? undefined : { head, tail, entry, ask, example };
}

/** The page is there to be read, and its frame has no script. */
export function isSite({ head, tail }: Layout): boolean {
  return !/\bscript\b/.test(head + tail);
}

export function frameOf(layout: Layout, file: string, brief: string, settings: EntrySettings = {}): Frame {
  const { head, tail, entry } = layout;
  if (!entry && layout.ask) {
    // The model sees only what follows the head's last blank line.
    const [, before = "", begin = ""] = /^(.*\n\n)?(.*)$/s.exec(head) ?? [];
    const complete: Frame["complete"] = async (code) => ({ code: `${before}${code.trimEnd()}\n${tail}` });
    return { head: begin, ask: layout.ask, example: layout.example, complete };
  }
  if (!entry) return { head, complete: async (code) => ({ code: endsWith(code, tail) ? code : code + tail }) };
  // A page's entry is in its script, and the model sees nothing else of the page.
  const path = isCode(file) ? file : "script.js";
  const begun = /^.*<script>\n/s.exec(head)?.[0].length ?? 0;
  const complete: Frame["complete"] = async (code) => {
    const definitions = await outline(path, code);
    const [main, other] = entriesAmong(definitions, entry);
    if (!main) return { code, fault: `It has no ${entry}.` };
    if (other && entry === "function") return { code, fault: "One function must do it all, and call the others." };
    const ignored = entry === "function" && ignoredParameterOf(main);
    if (ignored) return { code, fault: `It never uses its parameter ${ignored}.` };
    // What follows the definitions only shows them off.
    const written = code.split("\n").slice(0, lastLineOf(definitions, entry)).join("\n");
    const { code: own, fault } = layout.example ? asListed(written, main, definitions, brief) : { code: written };
    if (fault) return { code, fault };
    const given = JSON.stringify(settings).replaceAll("<", "\\u003c");
    const call = given === "{}" ? main.name : `${main.name}, ${given}`;
    const opening = head.slice(0, begun).replaceAll("{{title}}", titleOf(main.name));
    return { code: `${opening}${own}\n${tail.replace(ENTRY, () => call)}` };
  };
  const ask = layout.ask ?? askFor(entry, settings.reads);
  return { head: head.slice(begun), path, isFunction: entry === "function", ask, example: layout.example, complete };
}

/** An example such as 39.20 shows how many decimal places are wanted. */
export function placesIn(examples: readonly Example[]): number | undefined {
  return examples.map(({ gives = "" }) => /^-?\d+\.(\d*0)$/.exec(gives)?.[1]?.length).find(Boolean);
}

/** An example such as 1 2 3 shows that a list goes on one line. */
export function separatorIn(examples: readonly Example[]): string | undefined {
  return examples.map(({ gives = "" }) => /^[^\s,]+(, ?| )[^\n]+$/.exec(gives)?.[1]).find(Boolean);
}

function askFor(entry: Layout["entry"], reading: Reading | undefined): string {
  const rest = reading ? "Files are read" : "Input and output are handled";
  return `Write only one ${entry} that takes ${GIVEN[reading ?? "values"]} and returns the result. ${rest} elsewhere.`;
}

function titleOf(name: string): string {
  const words = name.replace(/_|(?<=[a-z])(?=[A-Z])/g, " ");
  return words.charAt(0).toUpperCase() + words.slice(1);
}

/** Those that nothing else uses, the last first. */
function entriesAmong(definitions: readonly Definition[], entry: Layout["entry"]): Definition[] {
  const candidates = definitions.filter(({ kind, name }) => kind === entry && !name.includes("."));
  const isUsed = ({ name }: Definition): boolean =>
    candidates.some((other) => other.name !== name && other.uses.includes(name));
  return candidates.filter((each) => !isUsed(each)).reverse();
}

/** A draft can meet an example by writing one of its values into the code. Names in comments do not count as uses. */
function ignoredParameterOf({ text, signature }: Definition): string | undefined {
  const parameters = signature.match(/(?<=[(,]\s*)[a-z]\w*(?=\s*[,:=)])/gi) ?? [];
  const comments = signature.trimEnd().endsWith(":") ? /(^|\s)# .*/gm : /(^|\s)\/\/ .*/gm;
  const used = namesIn(text.slice(signature.length).replace(comments, ""));
  // With a default or a type, the words between the brackets are not all names of parameters.
  return parameters.length > 1 && !/\(.*[=[]/.test(signature) ? parameters.find((name) => !used.has(name)) : undefined;
}

/** Where the entry ends, with the helpers that directly follow it. */
function lastLineOf(definitions: readonly Definition[], entry: Layout["entry"]): number {
  const outer = definitions.filter(({ name }) => !name.includes("."));
  const index = outer.findLastIndex(({ kind }) => kind === entry);
  const unused = outer.findIndex(({ name }, at) => at > index && !outer[index]?.uses.includes(name));
  return outer.at(unused < 0 ? -1 : unused - 1)?.endLine ?? 0;
}

function endsWith(code: string, tail: string): boolean {
  const bare = (text: string): string => text.replace(/\s/g, "");
  return bare(code).endsWith(bare(tail));
}
