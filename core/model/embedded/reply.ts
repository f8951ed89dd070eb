import type { ToolSpec } from "../../../tools/tool.js";
import type { ModelIO, Reply, ToolCall } from "../model.js";
import type { Decoder } from "./decoder.js";
import { CALL_START, type Dialect } from "./dialect.js";
import { literal } from "./grammar.js";
import { THINK_END } from "./prompt.js";

export type TextSource = Pick<Decoder, "finish" | "usage" | "generate" | "insert" | "replaceLast">;

export interface ReplyPlan {
  dialect: Dialect;
  tools: readonly ToolSpec[];
  mustCall: boolean;
  /** Above zero when the prompt ends inside an open thought. */
  thinkingTokens: number;
}

/** Leads the model through a reply: a thought, then text, then calls. */
export async function writeReply(decoder: TextSource, plan: ReplyPlan, io: ModelIO): Promise<Reply> {
  const reasoning = plan.thinkingTokens > 0 ? await think(decoder, plan.thinkingTokens, io) : "";
  let content = "";
  if (plan.mustCall) decoder.insert(CALL_START);
  else {
    const marker = plan.tools.length > 0 ? CALL_START : undefined;
    content = (await readUntil(decoder, marker, (text) => io.emit({ type: "text", text }))).text;
  }
  const calls: ToolCall[] = [];
  while (!decoder.finish) {
    const call = await readCall(decoder, plan, io);
    if (call) calls.push({ id: `call_${calls.length}`, ...call });
    if (!call || !plan.dialect.trained) break;
    // The grammar leaves two choices: another call, or the end of the turn.
    for await (const _ of decoder.generate(`root ::= (${literal("\n")})?`)) break;
    decoder.insert(CALL_START);
  }
  const finish = decoder.finish ?? "stop";
  return {
    content,
    reasoning,
    ...(reasoning && { reasoning_field: "reasoning_content" }),
    calls: finish === "length" ? [] : calls,
    finish,
    usage: decoder.usage,
  };
}

async function think(decoder: TextSource, budget: number, io: ModelIO): Promise<string> {
  const show = (text: string): void => io.emit({ type: "reasoning", text });
  const { text, found } = await readUntil(decoder, THINK_END, show, budget);
  if (!found && !decoder.finish) {
    io.emit({ type: "notice", kind: "cut", message: `Thinking was ended at its budget of ${budget} tokens.` });
    decoder.insert(`\n${THINK_END}`);
  }
  // A turn that ends inside a thought has no answer yet.
  if (decoder.finish === "stop") {
    decoder.finish = undefined;
    decoder.replaceLast(`\n${THINK_END}`);
  }
  decoder.insert("\n\n");
  return text;
}

/** Streams trimmed text up to a marker, and leaves the model right after the marker. */
async function readUntil(
  decoder: TextSource,
  marker: string | undefined,
  show: (text: string) => void,
  budget = Number.POSITIVE_INFINITY,
): Promise<{ text: string; found: boolean }> {
  let text = "";
  let shown = 0;
  let found = false;
  const showUpTo = (end: number): void => {
    const ready = text.slice(0, end).trim();
    if (ready.length > shown) show(ready.slice(shown));
    shown = Math.max(shown, ready.length);
  };
  for await (const piece of decoder.generate()) {
    text += piece;
    const index = marker ? text.indexOf(marker) : -1;
    if (marker && index >= 0) {
      const beyond = text.length - index - marker.length;
      if (beyond > 0) decoder.replaceLast(piece.slice(0, -beyond));
      text = text.slice(0, index);
      found = true;
      break;
    }
    const tag = text.lastIndexOf("<");
    showUpTo(tag >= 0 && marker?.startsWith(text.slice(tag)) ? tag : text.length);
    if (decoder.usage.completion_tokens >= budget) break;
  }
  showUpTo(text.length);
  return { text: text.trim(), found };
}

async function readCall(
  decoder: TextSource,
  { dialect, tools }: ReplyPlan,
  io: ModelIO,
): Promise<Omit<ToolCall, "id"> | undefined> {
  let body = "";
  for await (const piece of decoder.generate(dialect.grammar(tools))) {
    body += piece;
    const [head, name] = dialect.head.exec(body) ?? [];
    const tool = tools.find((candidate) => candidate.name === name);
    if (!head || !tool) continue;
    const text = body.slice(Math.max(head.length, body.length - piece.length));
    io.emit({ type: "call_delta", name: tool.name, text });
    const input = dialect.read(body.slice(head.length), tool);
    if (input) return { name: tool.name, arguments: JSON.stringify(input) };
  }
  return undefined;
}
