import { estimateTokens } from "../../helpers/tokens.js";
import type { Reply, StreamEvent } from "./model.js";

const LOOK_EVERY = 200;
const LONGEST_SENTENCE = 400;
/** How long a run of repeats may be. Files repeat themselves for good reasons far more than prose does. */
const PROSE_SPAN = 1000;
const FILE_SPAN = 24_000;

export class RepetitionError extends Error {}
export class OverthinkingError extends Error {}

/** Watches one reply as it streams, and throws when it runs away. */
export class StreamGuard {
  readonly seen = { text: "", reasoning: "", call_delta: "" };
  private unlooked = 0;
  private thought = 0;
  private isInlineThought: boolean | undefined;

  /** With no `thinkingTokens`, thinking is not watched. */
  constructor(private readonly thinkingTokens: number) {}

  /** Returns the event as views should get it: thinking that a server left in the text counts as thinking. */
  pass(event: StreamEvent): StreamEvent {
    if (event.type === "progress") return event;
    const { type, text } = event;
    if (type === "text" && text.trim()) this.isInlineThought ??= text.trimStart().startsWith("<think>");
    const isThought = type === "reasoning" || (type === "text" && this.isInlineThought === true);
    this.seen[type] += text;
    if (type === "text" && isThought && this.seen.text.slice(-text.length - 8).includes("</think>"))
      this.isInlineThought = false;
    else if (isThought) this.thought += estimateTokens(text);
    // A server that caps thinking itself ends it gracefully, so it gets some slack.
    if (this.thinkingTokens > 0 && this.thought > this.thinkingTokens * 1.5 + 32) throw new OverthinkingError();
    this.unlooked += text.length;
    const whole = this.seen[type];
    if (this.unlooked >= Math.max(LOOK_EVERY, whole.length / 50)) {
      this.unlooked = 0;
      const holdsFile = type === "call_delta" || (!isThought && /<\w+_\w+[ >]|\{\s*"name"/.test(whole));
      if (repeats(whole, holdsFile ? FILE_SPAN : PROSE_SPAN)) throw new RepetitionError();
    }
    return type === "text" && isThought ? { type: "reasoning", text: text.replace(/<\/?think>/g, "") } : event;
  }
}

function repeats(text: string, leastSpan: number): boolean {
  for (let period = 1; period <= LONGEST_SENTENCE; period++) {
    const span = Math.max(leastSpan, period * 8);
    if (text.length < span + period) return false;
    const start = text.length - span;
    if (text[start] === text[start - period] && text.slice(start) === text.slice(start - period, -period)) {
      return leastSpan === PROSE_SPAN || /\p{L}.* /su.test(text.slice(-2 * period));
    }
  }
  return false;
}

/** Moves inline thinking out of the text. A template may have opened the tag, so it can be only closed, or only opened. */
export function separateThinking(reply: Reply): Reply {
  const { content } = reply;
  const end = content.indexOf("</think>");
  const thought = end < 0 ? content : content.slice(0, end);
  const isOpened = thought.trimStart().startsWith("<think>");
  if (!isOpened && (end < 0 || /<think>|`$|<\w+_\w+[ >]|\{\s*"/.test(thought))) return reply;
  const reasoning = reply.reasoning + thought.replace("<think>", "").trim();
  return { ...reply, reasoning, content: end < 0 ? "" : content.slice(end + "</think>".length).trimStart() };
}
