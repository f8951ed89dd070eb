import type { ToolSpec } from "../../tools/tool.js";
import type { ToolCall } from "../model/model.js";
import { callOf, type FoundCalls, typedValue } from "./format.js";
import { isQuoted } from "./quoted.js";
import { parseTags } from "./text.js";

const MOST_CANDIDATES = 200;
const OPENERS =
  /(?:<tool_call>|<tools>|<\|python_tag\|>|\[TOOL_CALLS\]|\[TOOL_REQUEST\]|<\|start\|>assistant|<\|channel\|>commentary)?\s*\[?\s*$/;

interface Span {
  start: number;
  end: number;
  call: ToolCall;
  isTagged: boolean;
}

/** Reads the arguments that follow a form's opening. Returns them, and how much text they took. */
type Reader = (rest: string, tool: ToolSpec) => [input: object | string, length: number];

const json: Reader = (rest) => {
  const length = jsonLength(rest);
  return [rest.slice(0, length), length];
};

/** Arguments written as pairs, each matched by `pair`, up to `closing`. Without that, the call was cut off. */
const pairs =
  (pair: RegExp, closing: RegExp, decode: (value: string) => string): Reader =>
  (rest, tool) => {
    const input: Record<string, unknown> = {};
    let length = 0;
    for (const [whole, name = "", ...values] of rest.matchAll(pair)) {
      input[name] = typedValue(decode(values.find((value) => value !== undefined) ?? ""), tool, name);
      length += whole.length;
    }
    const end = closing.exec(rest.slice(length))?.[0];
    return end === undefined ? [rest, rest.length] : [input, length + end.length];
  };

const ESCAPES: Record<string, string> = { n: "\n", t: "\t", r: "\r", "\\": "\\", '"': '"', "'": "'" };
const python = pairs(
  /\s*(\w+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|([\w.-]+))\s*,?/gsy,
  /^\s*\)/,
  (value) => value.replace(/\\(.)/gs, (whole, letter: string) => ESCAPES[letter] ?? whole),
);

/** Each model family's way to write a call: an opening that captures the tool's name, and a reader for the rest. */
const FORMS: [opening: RegExp, read: Reader][] = [
  [
    /<function=([\w-]+)>/g,
    pairs(/\s*<parameter=(\w+)>(.*?)<\/parameter>/gsy, /^\s*<\/function>/, (value) => value.replace(/^\n|\n$/g, "")),
  ],
  [
    /<tool_call>\s*([\w-]+)(?=\s*<)/g,
    pairs(/\s*<arg_key>(\w+)<\/arg_key>\s*<arg_value>(.*?)<\/arg_value>/gsy, /^\s*<\/tool_call>/, String),
  ],
  [/<\|tool_call>call:([\w-]+)\{/g, pairs(/\s*(\w+):(?:<\|"\|>(.*?)<\|"\|>|([\w.-]+)),?/gsy, /^\s*\}/, String)],
  [/\[TOOL_CALLS\]([\w-]+)(?:\[CALL_ID\]\w+)?\[ARGS\]/g, json],
  [/to=functions\.([\w-]+)[^{]{0,80}<\|message\|>/g, json],
  [/<\|python_tag\|>([\w-]+)\.call\(/g, python],
  [/```tool_code\s+(?:print\()?([\w-]+)\(/g, python],
];

/** Finds calls to known tools that a server passed on as text. */
export function findLeakedCalls(content: string, tools: readonly ToolSpec[]): FoundCalls | undefined {
  const spans = [...markedSpans(content, tools), ...jsonSpans(content, tools)].sort((a, b) => a.start - b.start);
  const calls: ToolCall[] = [];
  let prose: string | undefined;
  let covered = 0;
  for (const { start, end, call, isTagged } of spans) {
    if (start < covered) continue;
    covered = end;
    const near = Math.max(0, start - 80);
    const opener = OPENERS.exec(content.slice(near, start));
    const before = content.slice(0, near + (opener?.index ?? 0));
    if (prose === undefined && isQuoted(before, content.slice(end), isTagged || /\w/.test(opener?.[0] ?? ""))) continue;
    prose ??= before.replace(/```\w*\s*$/, "").trim();
    calls.push(call);
  }
  return prose === undefined ? parseTags(content, tools) : { content: prose, calls };
}

function markedSpans(content: string, tools: readonly ToolSpec[]): Span[] {
  return FORMS.flatMap(([opening, read]) =>
    [...content.matchAll(opening)].slice(0, MOST_CANDIDATES).flatMap(({ 0: whole, 1: name, index: start }) => {
      const tool = tools.find((each) => each.name === name);
      if (!tool) return [];
      const [input, length] = read(content.slice(start + whole.length), tool);
      return { start, end: start + whole.length + length, call: callOf(tool.name, input), isTagged: true };
    }),
  );
}

function jsonSpans(content: string, tools: readonly ToolSpec[]): Span[] {
  const openings = [...content.matchAll(/\{\s*"(?:name|arguments|parameters)"\s*:/g)].slice(0, MOST_CANDIDATES);
  return openings.flatMap(({ index: start }) => {
    const end = start + jsonLength(content.slice(start));
    const call = readJsonCall(content.slice(start, end));
    return call && tools.some(({ name }) => name === call.name) ? { start, end, call, isTagged: false } : [];
  });
}

/** Broken JSON that plainly names a tool is still a call: the model is then told what is wrong with it. */
function readJsonCall(text: string): ToolCall | undefined {
  try {
    const { name, description, ...rest } = JSON.parse(text) as Record<string, object | string | undefined>;
    const input = rest.arguments ?? rest.parameters;
    return typeof name === "string" && input && !description ? callOf(name, input) : undefined;
  } catch {
    const name = /^\{\s*"name"\s*:\s*"([\w-]+)"\s*,\s*"(?:arguments|parameters)"/.exec(text)?.[1];
    return name === undefined ? undefined : callOf(name, text);
  }
}

/** The length of the JSON object that the text starts with, or of the whole text if it never closes. */
function jsonLength(text: string): number {
  let depth = 0;
  let isInString = false;
  for (let index = 0; index < text.length; index++) {
    const character = text[index];
    if (character === '"') isInString = !isInString;
    else if (isInString) index += character === "\\" ? 1 : 0;
    else if (character === "{") depth++;
    else if (character === "}" && --depth === 0) return index + 1;
  }
  return text.length;
}
