import type { ToolSpec } from "../../../tools/tool.js";
import type { ChatMessage } from "../model.js";
import { CALL_START, type Dialect, dialectOf } from "./dialect.js";
import type { ChatWrapper, HistoryItem, LlamaModel } from "./engine-types.js";
import { withExample } from "./example.js";
import type { Runtime } from "./runtime.js";

export const THINK_START = "<think>";
export const THINK_END = "</think>";

/** What a model's chat template reveals about it. */
export interface Format {
  chatMl: boolean;
  thinks: boolean;
  dialect: Dialect;
}

interface Said {
  content: string;
  reasoning: string;
  calls: { name: string; arguments: string }[];
}

export interface Turn {
  role: "system" | "user" | "assistant";
  text: string;
}

/** The engine takes seconds to match a template to one of its wrappers. */
const wrappers = new WeakMap<LlamaModel, ChatWrapper>();

export function formatOf(chatTemplate = ""): Format {
  const chatMl = !chatTemplate || (chatTemplate.includes("<|im_start|>") && !chatTemplate.includes("<|im_sep|>"));
  // Templates of models that never think may still mention the tag, to strip it from the history.
  const opening = chatTemplate.slice(chatTemplate.lastIndexOf("add_generation_prompt"));
  return { chatMl, thinks: opening.includes(THINK_START), dialect: dialectOf(chatTemplate) };
}

/**
 * Templates rewrite earlier turns, for instance to drop old thoughts, and that throws away the cache.
 * Here a message is always written the same way, and the way that the model wrote it.
 */
export function toTurns(messages: readonly ChatMessage[], tools: readonly ToolSpec[], format: Format): Turn[] {
  const turns: Turn[] = [];
  const add = (role: Turn["role"], text: string, separator: string): void => {
    const last = turns.at(-1);
    if (last?.role === role) last.text += separator + text;
    else turns.push({ role, text });
  };
  if (tools.length > 0) add("system", format.dialect.describe(tools), "");
  for (const message of format.dialect.trained ? messages : withExample(messages, tools)) {
    if (message.role === "tool") add("user", `<tool_response>\n${message.content}\n</tool_response>`, "\n");
    else
      add(message.role, message.role === "assistant" ? replyText(asReply(message), format) : message.content, "\n\n");
  }
  return turns;
}

function asReply({ content, reasoning_content = "", tool_calls = [] }: ChatMessage): Said {
  return { content, reasoning: reasoning_content, calls: tool_calls.map((call) => call.function) };
}

export function replyText({ content, reasoning, calls }: Said, { thinks, dialect }: Format): string {
  const thought = thinks ? `${THINK_START}\n${reasoning}\n${THINK_END}\n\n` : "";
  const written = calls.map((call) => CALL_START + dialect.write(call.name, JSON.parse(call.arguments)));
  return thought + [content, written.join("\n")].filter(Boolean).join("\n\n");
}

/**
 * The prompt, up to where the reply begins. Control tokens in a message stay plain text.
 * `written` has the tokens of earlier replies: a model does not always split its text as the tokeniser would.
 */
export function tokenize(
  turns: Turn[],
  { chatMl }: Format,
  { engine, model }: Runtime,
  written: ReadonlyMap<string, number[]>,
): number[] {
  if (!chatMl) {
    const chatHistory = turns.map(
      ({ role, text }): HistoryItem =>
        role === "assistant" ? { type: "model", response: [text] } : { type: role, text },
    );
    chatHistory.push({ type: "model", response: [] });
    const wrapper = wrappers.get(model) ?? engine.resolveChatWrapper(model);
    wrappers.set(model, wrapper);
    return wrapper.generateContextState({ chatHistory }).contextText.tokenize(model.tokenizer);
  }
  const { bos, shouldPrependBosToken } = model.tokens;
  const control = (text: string): number[] => model.tokenize(text, true, "trimLeadingSpace");
  return [
    shouldPrependBosToken && bos !== null ? [bos] : [],
    ...turns.flatMap(({ role, text }) => [
      control(`<|im_start|>${role}\n`),
      (role === "assistant" && written.get(text)) || model.tokenize(text, false, "trimLeadingSpace"),
      control("<|im_end|>\n"),
    ]),
    control("<|im_start|>assistant\n"),
  ].flat();
}
