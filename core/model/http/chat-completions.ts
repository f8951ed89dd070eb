import { createParser } from "eventsource-parser";
import { ServerError } from "../../../helpers/errors.js";
import { choiceSchema } from "../choices.js";
import type { CallSyntax, Family } from "../families/family.js";
import { callRules, chatFor, ENOUGH_THOUGHT } from "../families/index.js";
import { choiceGrammar, literal, textUntil } from "../grammar.js";
import {
  type ChatMessage,
  type ModelIO,
  type ModelRequest,
  type Reply,
  type RequestBody,
  TransientError,
} from "../model.js";
import { type Delta, parseChunk, ReplyAssembler, type TokenOdds } from "./assembler.js";
import { failureFrom, RefusedError } from "./failures.js";
import { samplingFields } from "./sampling.js";
import type { Transport } from "./transport.js";

/** Fields that a server may refuse, and that a request can do without. */
const OPTIONAL = [
  "temperature",
  "top_p",
  "top_k",
  "min_p",
  "presence_penalty",
  "frequency_penalty",
  "repeat_penalty",
  "repetition_penalty",
  "parallel_tool_calls",
  "stream_options",
  "tool_choice",
  "response_format",
  "top_logprobs",
  "logprobs",
  "chat_template_kwargs",
  "reasoning_effort",
  "reasoning_budget_tokens",
  "reasoning_budget_message",
  "reasoning_content",
];

interface Chunk {
  error?: unknown;
  choices?: {
    delta?: Delta;
    message?: Delta;
    finish_reason?: string | null;
    logprobs?: { content?: TokenOdds } | null;
  }[];
  usage?: { prompt_tokens?: number; completion_tokens?: number; prompt_tokens_details?: { cached_tokens?: number } };
  timings?: { cache_n?: number; prompt_n?: number; predicted_n?: number };
  prompt_progress?: { total: number; processed: number };
}

export interface ServedModel {
  family?: Family;
  /** The server does not parse the family's calls, so they stay in the text. */
  areCallsInText?: boolean;
  isSmall?: boolean;
}

/** The OpenAI-compatible protocol, in the dialect of one provider. */
export class ChatCompletions {
  private readonly refused = new Set<string>();
  private capField: "max_tokens" | "max_completion_tokens";
  private toolsForbidThinking = false;

  constructor(
    private readonly transport: Transport,
    private readonly provider: string,
    private readonly model: string,
    private readonly served: ServedModel = {},
  ) {
    this.capField = provider === "openai" ? "max_completion_tokens" : "max_tokens";
    if (provider === "openai" || provider === "huggingface") this.refused.add("reasoning_content");
  }

  encode(request: ModelRequest): RequestBody {
    const { mustCall, begin, stop, forbidden, choices, likeliest, maxTokens, temperature } = request;
    const { family, areCallsInText = false, isSmall } = this.served;
    const thinkingTokens = this.toolsForbidThinking ? 0 : request.thinkingTokens;
    const thinks = thinkingTokens > 0;
    const { tools, variables, ...chat } = chatFor(family, request, { thinks, areCallsInText });
    const messages = begin ? [...chat.messages, this.begun(begin)] : chat.messages;
    const fields = {
      temperature,
      ...samplingFields(this.provider, family, thinks),
      [this.capField]: maxTokens,
      stream_options: { include_usage: true },
      ...(tools.length > 0 &&
        !choices && {
          tools: tools.map((spec) => ({ type: "function", function: spec })),
          ...(mustCall && { tool_choice: "required" }),
          ...(isSmall && { parallel_tool_calls: false }),
        }),
      ...(stop?.length && { stop }),
      ...(forbidden && { logit_bias: forbidden.map((token) => [token, false]) }),
      ...(likeliest && !this.refused.has("logprobs") && { logprobs: true, top_logprobs: likeliest }),
      ...(choices ? this.choosing(choices) : areCallsInText && family?.syntax && this.calling(family.syntax, request)),
      ...(begin && this.provider === "vllm" && { continue_final_message: true, add_generation_prompt: false }),
      ...(this.provider === "llama.cpp" && { return_progress: true, timings_per_token: true }),
      ...this.thinking(thinkingTokens, variables),
    };
    return {
      model: this.model,
      messages: this.refused.has("reasoning_content")
        ? messages.map(({ reasoning, reasoning_content, ...rest }) => rest)
        : messages,
      stream: true,
      ...Object.fromEntries(Object.entries(fields).filter(([name]) => !this.refused.has(name))),
    };
  }

  async send(body: RequestBody, { signal, emit, count }: ModelIO): Promise<Reply> {
    const { url } = this.transport.endpoint;
    const assembler = new ReplyAssembler(emit);
    const take = (data: string): void => {
      if (data === "[DONE]" || !data) return;
      const { error, choices, usage, timings, prompt_progress: progress } = parseChunk<Chunk>(data);
      if (error) throw failureFrom(url, 200, data);
      if (timings?.prompt_n !== undefined) {
        const { prompt_n, cache_n = 0, predicted_n = 0 } = timings;
        count?.({ prompt_tokens: prompt_n + cache_n, cached_tokens: cache_n, completion_tokens: predicted_n });
      }
      const { delta, message, finish_reason, logprobs } = choices?.[0] ?? {};
      assembler.weigh(logprobs?.content);
      assembler.add(delta ?? message ?? {});
      if (finish_reason === "error" || finish_reason === "abort")
        throw new TransientError("The server gave up on the reply.");
      if (finish_reason) assembler.finish(finish_reason);
      assembler.count(
        usage?.prompt_tokens,
        usage?.completion_tokens,
        usage?.prompt_tokens_details?.cached_tokens ?? timings?.cache_n,
      );
      if (progress)
        emit({ type: "progress", label: "reading", done: progress.processed, total: progress.total, unit: "tokens" });
    };
    const events = createParser({
      onEvent: ({ event, data }) => take(event === "error" ? JSON.stringify({ error: data }) : data),
    });
    // A server may ignore `stream`, or answer 200 with an error: the body is then one JSON document.
    let document: string | undefined = "";
    await this.transport
      .stream(`${url}/chat/completions`, body, signal, (text) => {
        if (document === "" && /^\s*<(!doctype|html)/i.test(text)) {
          throw new ServerError(
            `${url} answered with a web page, not a model's reply. Check the URL, and any proxy or login.`,
          );
        }
        if (document !== undefined) document = /^\s*(\{|$)/.test(document + text) ? document + text : undefined;
        events.feed(text);
      })
      .catch((error: unknown) => {
        throw error instanceof RefusedError ? this.adapt(error, body) : error;
      });
    events.feed("\n\n");
    if (document) take(document);
    return assembler.result(Number(body[this.capField]));
  }

  private choosing(choices: readonly string[]): object {
    if (this.provider === "llama.cpp") return { grammar: choiceGrammar(choices) };
    const json_schema = { name: "choice", strict: true, schema: choiceSchema(choices) };
    return { response_format: { type: "json_schema", json_schema } };
  }

  /** Holds a call that the server does not parse to its schema, and ends the reply with it. */
  private calling(syntax: CallSyntax, { tools, mustCall, thinkingTokens, begin }: ModelRequest): object {
    if (this.provider !== "llama.cpp" || tools.length === 0 || begin) return {};
    // The grammar covers a thought too, so a reply that thinks has to start as free text.
    const isForced = mustCall && thinkingTokens === 0;
    const root = isForced ? `${literal(syntax.opening)} call` : `prose\n${textUntil("prose", syntax.opening, "call")}`;
    return { grammar: `root ::= ${root}\n${callRules(syntax, tools)}` };
  }

  private begun(begin: string): ChatMessage {
    const special = this.provider === "llama.cpp" ? this.served.family?.begun?.(begin) : undefined;
    return special ?? { role: "assistant", content: begin };
  }

  private thinking(tokens: number, variables: object): object {
    if (this.provider === "openai" || this.provider === "huggingface") {
      return this.toolsForbidThinking ? { reasoning_effort: "none" } : {};
    }
    if (this.provider === "lmstudio" || this.provider === "localai")
      return tokens > 0 ? {} : { reasoning_effort: "none" };
    const budget = { reasoning_budget_tokens: tokens, reasoning_budget_message: ENOUGH_THOUGHT };
    return { chat_template_kwargs: variables, ...(tokens > 0 && this.provider === "llama.cpp" && budget) };
  }

  /** Learns from a refusal that names one of our optional fields. Each lesson can be learnt once. */
  private adapt(error: RefusedError, body: RequestBody): Error {
    const again = (change: string): Error => new TransientError(`${error.message} ${change}`, 0);
    if (this.capField === "max_tokens" && error.body.includes("max_completion_tokens")) {
      this.capField = "max_completion_tokens";
      return again("Sending max_completion_tokens instead.");
    }
    if (!("reasoning_effort" in body) && !this.toolsForbidThinking && error.body.includes("reasoning_effort")) {
      this.toolsForbidThinking = true;
      return again("Turning thinking off.");
    }
    const isSent = (name: string): boolean => name in body || name === "reasoning_content";
    const field = OPTIONAL.find((name) => isSent(name) && !this.refused.has(name) && error.body.includes(name));
    if (!field) return new ServerError(`${error.message} Check the model's name and the server's log, or run doctor.`);
    this.refused.add(field);
    return again(`Leaving out ${field}.`);
  }
}
