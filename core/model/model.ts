import type { ToolSpec } from "../../tools/tool.js";
import type { CommentTokens } from "./comment-marks.js";

/** A message in the shape of the chat-completions protocol. */
export interface ChatMessage {
  role: "system" | "user" | "assistant" | "tool";
  content: string;
  /** `arguments` always holds a valid JSON object. */
  tool_calls?: { id: string; type: "function"; function: { name: string; arguments: string } }[];
  tool_call_id?: string;
  reasoning?: string;
  reasoning_content?: string;
}

export interface ModelRequest {
  /** Which context of the run asks, and what for. */
  thread?: string;
  purpose?: "step" | "summary" | "query";
  messages: ChatMessage[];
  tools: readonly ToolSpec[];
  /** The reply has to be a tool call, where the back end can enforce that. */
  mustCall: boolean;
  /** Text that the reply continues. Given only to a back end that `can_begin`, which may or may not send it back. */
  begin?: string;
  /** Strings that end the reply, and are left out of it. */
  stop?: readonly string[];
  /** Tokens that the reply may not hold. Given only to a back end that has told its `comment_tokens`. */
  forbidden?: readonly number[];
  /** The reply has to be one of these, where the back end can enforce that. */
  choices?: readonly string[];
  /** How many of the likeliest first tokens to tell, where the back end can. */
  likeliest?: number;
  maxTokens: number;
  /** How many of `maxTokens` may go to thinking; 0 turns thinking off. */
  thinkingTokens: number;
  temperature: number;
}

/** Exactly what a back end is asked. It is plain JSON, and the log keeps it. */
export interface RequestBody {
  messages: readonly object[];
  [field: string]: unknown;
}

export interface ToolCall {
  id: string;
  name: string;
  /** As the model wrote them: possibly not JSON. */
  arguments: string;
}

export interface TokenUsage {
  /** The whole prompt, cached tokens included. */
  prompt_tokens: number;
  cached_tokens: number;
  completion_tokens: number;
}

export interface Reply {
  content: string;
  reasoning: string;
  /** The field that carried the reasoning, which is where the server expects it back. */
  reasoning_field?: "reasoning" | "reasoning_content";
  calls: ToolCall[];
  /** `length`: the reply hit `maxTokens` or the end of the window. */
  finish: "stop" | "length";
  usage?: TokenUsage;
  /** What the first token might have been, if that was asked. */
  likeliest?: LikelyToken[];
}

export interface LikelyToken {
  token: string;
  /** The natural logarithm of its probability. */
  logprob: number;
}

export interface ModelInfo {
  /** Which kind of server answers, or `embedded`. */
  provider: string;
  model: string;
  /** Tokens that prompt and reply share. */
  window: number;
  window_source: "server" | "setting" | "assumed";
  /** The name of the model's family, if it is a known one. */
  family?: string;
  /** False when the model has to be given the text format. */
  native_tools: boolean;
  /** Whether a reply can be begun for the model. */
  can_begin?: boolean;
  /** The model's tokens join a line break to the indent after it, so a beginning has to stop short of its last one. */
  joins_indent?: boolean;
  comment_tokens?: CommentTokens;
  /** False when the model is known not to think. */
  can_think?: boolean;
  /** Known to be hosted, or to have over about 14 billion parameters. */
  is_large?: boolean;
  /** Known to have fewer. Such a model makes one call a reply, since it would guess at the result. */
  is_small?: boolean;
  /** Known to have about 3 billion at most. What such a model cannot draft, it seldom solves by thinking or with tools. */
  is_tiny?: boolean;
  /** How many requests the back end serves at once, if it says. */
  slots?: number;
}

/** Progress that views show as it happens. The log leaves it out, since the reply repeats it. */
export type StreamEvent =
  | { type: "text" | "reasoning"; text: string }
  | { type: "call_delta"; name: string; text: string }
  | { type: "progress"; label: string; done?: number; total?: number; unit?: "bytes" | "tokens" };

/** Something the program did on its own account, which the user should know of. */
export interface Notice {
  type: "notice";
  kind: "retry" | "recovery" | "cut" | "window" | "setup" | "hint" | "child";
  message: string;
}

export interface ModelIO {
  signal: AbortSignal;
  emit(event: StreamEvent | Notice): void;
  /** Takes the tokens used so far, so that a reply that is stopped early is still counted exactly. */
  count?(usage: TokenUsage): void;
}

/** One back end: an HTTP server or the embedded engine. Aborting rejects with the signal's reason. */
export interface Model {
  /** Connects or loads. Throws `ServerError` when the model cannot be used. */
  open(io: ModelIO): Promise<ModelInfo>;
  encode(request: ModelRequest): RequestBody;
  /** Makes one attempt. Throws `OverflowError`, `UnreadableCallError`, `TransientError` or `ServerError`. */
  send(body: RequestBody, io: ModelIO): Promise<Reply>;
}

/** The prompt does not fit. The numbers are those that the back end gave. */
export class OverflowError extends Error {
  constructor(
    message: string,
    readonly window?: number,
    readonly promptTokens?: number,
  ) {
    super(message);
  }
}

/** The server could not parse a call that its model wrote. The same request would end the same way. */
export class UnreadableCallError extends Error {}

/** A failure that another attempt may not meet. */
export class TransientError extends Error {
  constructor(
    message: string,
    readonly retryAfterMs?: number,
    /** The server is loading or overloaded, which is worth a longer wait. */
    readonly isBusy = false,
  ) {
    super(message);
  }
}
