import type { JsonSchema, ToolSpec } from "../../tools/tool.js";
import type { ToolCall } from "../model/model.js";
import { callOf, type FoundCalls, reasoningOf, type ToolFormat, typedValue } from "./format.js";
import { isQuoted } from "./quoted.js";

const ATTRIBUTE = /([\w-]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"'>/]+(?:\/[^\s"'>/]+)*))/g;

/** Calls as tags, for models with no tool calling. Short arguments are attributes; the rest is raw text. */
export const textFormat: ToolFormat = {
  system(text, tools) {
    if (tools.length === 0) return text;
    return `${text}\n\nTo use a tool, write its tag, then wait for the result:\n${tools.map(describeTool).join("\n")}`.trimStart();
  },
  declare: () => [],
  render(message, tools) {
    if (message.role === "user") return message;
    if (message.role === "tool") return { role: "user", content: `<result>\n${message.content.trimEnd()}\n</result>` };
    const calls = (message.calls ?? []).map(({ name, arguments: text }) => {
      const tool = tools.find((each) => each.name === name) ?? { name, description: "", parameters: {} };
      return spell(tool, JSON.parse(text) as Record<string, unknown>);
    });
    return {
      role: "assistant",
      content: [message.content, ...calls].filter(Boolean).join("\n"),
      ...reasoningOf(message),
    };
  },
  parse: parseTags,
};

/** A sample call, then whatever that does not show. */
function describeTool(tool: ToolSpec): string {
  const { properties = {}, required = [] } = tool.parameters;
  const sample = spell(tool, Object.fromEntries(required.map((name) => [name, name.toUpperCase()])));
  const details = required.flatMap((name) => (detailOf(properties[name]) ? name + detailOf(properties[name]) : []));
  const optional = Object.entries(properties).flatMap(([name, schema]) =>
    required.includes(name) ? [] : name + detailOf(schema),
  );
  const notes = [tool.description, ...details, ...(optional.length ? [`optional: ${optional.join(", ")}`] : [])];
  return `${sample.replaceAll("\n", "")} ${notes.join("; ")}`;
}

function detailOf({ description, ...schema }: JsonSchema = {}): string {
  const note = description ? ` (${description})` : "";
  if (schema.enum) return `=${schema.enum.join("|")}${note}`;
  if (schema.type === "array" || schema.type === "object") return ` as JSON ${JSON.stringify(schema)}${note}`;
  return schema.type === "boolean" ? `=true${note}` : note;
}

/** The required arguments that go between the tags. A path reads better as an attribute. */
function bodyArguments({ parameters: { required = [], properties = {} } }: ToolSpec): string[] {
  return required.filter((name) => name !== "path" && !/boolean|integer|number/.test(properties[name]?.type ?? ""));
}

function spell(tool: ToolSpec, input: Record<string, unknown>): string {
  const entries = Object.entries(input).map(([name, value]) => ({
    name,
    text: typeof value === "string" ? value : JSON.stringify(value),
  }));
  const body = bodyArguments(tool);
  const inside = entries.filter(({ name, text }) => body.includes(name) || /["\n]/.test(text));
  const attributes = entries.filter((entry) => !inside.includes(entry)).map(({ name, text }) => ` ${name}="${text}"`);
  const opening = `<${tool.name}${attributes.join("")}`;
  const [only] = inside;
  if (!only) return `${opening}/>`;
  if (inside.length === 1 && body.length === 1 && only.name === body[0]) {
    return `${opening}>${only.text.includes("\n") ? "\n" : ""}${only.text}</${tool.name}>`;
  }
  return `${opening}>\n${inside.map(({ name, text }) => `<${name}>\n${text}\n</${name}>\n`).join("")}</${tool.name}>`;
}

export function parseTags(content: string, tools: readonly ToolSpec[]): FoundCalls | undefined {
  const opening = /<([\w-]+)((?:\s+[\w-]+\s*=\s*(?:"[^"]*"|'[^']*'|[^\s"'<>]+?(?=\s|\/?>)))*)\s*(\/?)>/g;
  const calls: ToolCall[] = [];
  let prose: string | undefined;
  let previousEnd = 0;
  for (let match = opening.exec(content); match; match = opening.exec(content)) {
    const [, name, attributes = "", selfClosed] = match;
    const tool = tools.find((each) => each.name === name);
    if (!tool) continue;
    const before = content.slice(previousEnd, match.index);
    // What follows a result that the model made up rests on that result.
    if (calls.length > 0 && before.includes("<result>")) break;
    const input: Record<string, unknown> = {};
    for (const [, key = "", ...values] of attributes.matchAll(ATTRIBUTE)) {
      input[key] = typedValue(values.find((value) => value !== undefined) ?? "", tool, key);
    }
    const missing = (tool.parameters.required ?? []).filter((key) => !(key in input));
    const close = selfClosed ? -1 : closingTag(content, tool.name, opening.lastIndex);
    if (close >= 0) {
      Object.assign(input, parseBody(content.slice(opening.lastIndex, close), tool, missing, String(input.path)));
      opening.lastIndex = close + tool.name.length + 3;
    }
    if (calls.length === 0 && isQuoted(before, content.slice(opening.lastIndex), true)) continue;
    prose ??= before.replace(/```\w*\s*$/, "").trim();
    const isUnclosed = !selfClosed && close < 0 && missing.length > 0;
    calls.push(callOf(tool.name, isUnclosed ? content.slice(match.index) : input));
    if (isUnclosed) break;
    previousEnd = opening.lastIndex;
  }
  return prose === undefined ? undefined : { content: prose, calls };
}

/** A body may itself hold tags of the same name: whole ones, or a closing one with more text and another after it. */
function closingTag(content: string, name: string, from: number): number {
  const tags = new RegExp(`</${name}>|<${name}(?:\\s[^<>]*)?(?<!/)>`, "g");
  tags.lastIndex = from;
  let depth = 1;
  let close = -1;
  for (let tag = tags.exec(content); tag; tag = tags.exec(content)) {
    const isClosing = tag[0].startsWith("</");
    if (close >= 0 && (!isClosing || !content.slice(close + tag[0].length, tag.index).trim())) break;
    depth += isClosing ? -1 : 1;
    if (depth <= 0) close = tag.index;
  }
  return close;
}

function parseBody(body: string, tool: ToolSpec, missing: string[], path: string): Record<string, unknown> {
  const known = Object.keys(tool.parameters.properties ?? {});
  const children: Record<string, unknown> = {};
  let rest = body.trim();
  for (let name = /^<([\w-]+)>/.exec(rest)?.[1]; name && known.includes(name); name = /^<([\w-]+)>/.exec(rest)?.[1]) {
    const close = closingTag(rest, name, name.length + 2);
    if (close < 0) break;
    children[name] = typedValue(rest.slice(name.length + 2, close).replace(/^\r?\n|\r?\n$/g, ""), tool, name);
    rest = rest.slice(close + name.length + 3).trimStart();
  }
  const target = missing.at(-1) ?? (tool.parameters.required?.length ? undefined : known[0]);
  if (!target || (!rest && (missing.length === 0 || Object.keys(children).length > 0))) return children;
  const text = body.replace(/^\r?\n/, "");
  // Small models fence code out of habit, and only a Markdown file can mean it.
  const unfenced = /\.(md|markdown)$/i.test(path) ? text : (/^```[\w+-]*\r?\n(.*\n)```\s*$/s.exec(text)?.[1] ?? text);
  return { [target]: typedValue(target === "path" ? unfenced.trim() : unfenced, tool, target) };
}
