import type { JsonSchema, ToolSpec } from "../../../tools/tool.js";
import { fields, JSON_RULES, jsonRule, literal, oneOf, textUntil } from "./grammar.js";

export const CALL_START = "<tool_call>";
const CALL_END = "</tool_call>";

export type Arguments = Record<string, unknown>;

/** How a family of models writes a call. A "body" is what follows CALL_START, and includes CALL_END. */
export interface Dialect {
  /** What the system message says about the tools. */
  describe(tools: readonly ToolSpec[]): string;
  /** GBNF for the body of one call. */
  grammar(tools: readonly ToolSpec[]): string;
  write(name: string, input: Arguments): string;
  /** Matches a body up to where its arguments begin, and captures the tool's name. */
  head: RegExp;
  /** Reads what follows the head. Undefined while the call is unfinished. */
  read(text: string, tool: ToolSpec): Arguments | undefined;
  /** Whether the model was trained to call tools, and so knows when to stop making calls. */
  trained: boolean;
}

export function dialectOf(chatTemplate: string): Dialect {
  if (chatTemplate.includes("<function=") && chatTemplate.includes("<parameter=")) return TAGS;
  return /\btools\b/.test(chatTemplate) ? JSON_CALLS : UNTRAINED;
}

const JSON_END = `}\n${CALL_END}`;

/** Qwen 2.5 and 3, Hermes, and any other model that knows of tools. */
const JSON_CALLS: Dialect = {
  trained: true,
  head: /^\n\{"name": "([^"]+)", "arguments": /,
  describe: (tools) =>
    `${definitions(tools)}\n\nCall a function like this:\n${CALL_START}\n{"name": "NAME", "arguments": {...}${JSON_END}`,
  grammar(tools) {
    const calls = tools.map(({ name, parameters }) => `${literal(jsonHead(name))} ${jsonRule(parameters)}`);
    return `root ::= ${oneOf(calls)} ${literal(JSON_END)}${JSON_RULES}`;
  },
  write: (name, input) => `${jsonHead(name)}${spaced(input)}${JSON_END}`,
  // A string cannot hold a bare line break, so the ending cannot occur inside one.
  read: (text) => (text.endsWith(JSON_END) ? JSON.parse(text.slice(0, -JSON_END.length)) : undefined),
};

/** A model that never saw a tool definition makes more of a plain list than of JSON Schema. */
const UNTRAINED: Dialect = {
  ...JSON_CALLS,
  trained: false,
  describe: (tools) =>
    `Tools:\n${tools.map(signature).join("\n")}\n\n` +
    `Call a tool like this:\n${CALL_START}\n{"name": "NAME", "arguments": {...}${JSON_END}`,
};

const PARAMETER_END = "</parameter>";
const TAGS_END = `</function>\n${CALL_END}`;

/** Qwen 3.5 and Qwen3-Coder. Strings are written bare, so code needs no escapes. */
const TAGS: Dialect = {
  trained: true,
  head: /^\n<function=([^>]+)>\n/,
  describe: (tools) =>
    `${definitions(tools)}\n\nCall a function like this:\n${CALL_START}${TAGS.write("NAME", { KEY: "VALUE" })}`,
  grammar(tools) {
    const calls = tools.map(({ name, parameters }) => {
      const rules = fields(parameters).map(({ name, value, required }) => {
        const rule = `${literal(`<parameter=${name}>\n`)} ${tagRule(value)} "\\n"`;
        return required ? rule : `(${rule})?`;
      });
      return [literal(`\n<function=${name}>\n`), ...rules].join(" ");
    });
    return `root ::= ${oneOf(calls)} ${literal(TAGS_END)}\n${textUntil("text", PARAMETER_END)}${JSON_RULES}`;
  },
  write(name, input) {
    const parameters = Object.entries(input).map(
      ([key, value]) => `<parameter=${key}>\n${typeof value === "string" ? value : spaced(value)}\n${PARAMETER_END}\n`,
    );
    return `\n<function=${name}>\n${parameters.join("")}${TAGS_END}`;
  },
  read(text, { parameters }) {
    if (!text.endsWith(TAGS_END)) return undefined;
    const matches = [...text.matchAll(/<parameter=([^>]+)>\n(.*?)\n?<\/parameter>\n/gsy)];
    // The ending may be part of a value that is still open.
    if (matches.reduce((sum, [match]) => sum + match.length, TAGS_END.length) !== text.length) return undefined;
    return Object.fromEntries(
      matches.map(([, key = "", value = ""]) => [
        key,
        parameters.properties?.[key]?.type === "string" ? value : JSON.parse(value),
      ]),
    );
  },
};

function tagRule(schema: JsonSchema): string {
  const end = literal(`\n${PARAMETER_END}`);
  if (schema.type !== "string") return `${jsonRule(schema)} ${end}`;
  return schema.enum?.length ? `${oneOf(schema.enum.map((choice) => literal(String(choice))))} ${end}` : "text";
}

function definitions(tools: readonly ToolSpec[]): string {
  return `# Tools\n\n<tools>\n${tools.map((tool) => JSON.stringify(tool)).join("\n")}\n</tools>`;
}

function signature({ name, description, parameters }: ToolSpec): string {
  const list = fields(parameters).map(
    ({ name, value, required }) => `${name}${required ? "" : "?"}${value.description ? ` (${value.description})` : ""}`,
  );
  return `- ${name}(${list.join(", ")}): ${description}`;
}

function jsonHead(name: string): string {
  return `\n{"name": ${JSON.stringify(name)}, "arguments": `;
}

/** JSON spaced as the grammar spaces it, so that a call in the history matches the cached one. */
function spaced(value: unknown): string {
  return JSON.stringify(value, null, 1).replace(/,\n */g, ", ").replace(/\n */g, "");
}
