import { setTimeout as sleep } from "node:timers/promises";
import { ServerError } from "../../helpers/errors.js";
import { estimateTokens } from "../../helpers/tokens.js";
import type { LLMConfig } from "../config.js";
import type { EventBody, Purpose } from "../events.js";
import { deltaBetween } from "../request-delta.js";
import {
  type Model,
  type ModelInfo,
  type ModelIO,
  type ModelRequest,
  type Reply,
  type RequestBody,
  TransientError,
} from "./model.js";
import { OverthinkingError, RepetitionError, StreamGuard, separateThinking } from "./stream-guard.js";

const RETRIES = 4;
const BUSY_RETRIES = 9;
const LONGEST_WAIT_MS = 300_000;
const REPETITION_RETRIES = 2;
const HEARTBEAT_MS = 15_000;
const ENOUGH = Symbol("enough");

export interface Question extends Pick<ModelRequest, "messages" | "tools" | "mustCall" | "maxTokens" | "thread"> {
  step: number;
  purpose: Purpose;
  temperature?: number;
  /** Stops the reply as soon as its text holds all that is wanted. */
  isEnough?(text: string): boolean;
  /** The estimated size of the prompt. */
  tokens: number;
}

export interface Channel {
  signal: AbortSignal;
  emit(event: EventBody): void;
}

/** A model that is connected: retries, runaway replies and the log of requests are handled here. */
export class ModelClient {
  /** Shrinks when the server turns out to have less. */
  window: number;
  private thinks: boolean;
  private readonly previous = new Map<string, RequestBody>();

  static async open(model: Model, config: LLMConfig, io: ModelIO): Promise<ModelClient> {
    return new ModelClient(model, await retrying(() => model.open(io), io), config);
  }

  private constructor(
    readonly model: Model,
    readonly info: ModelInfo,
    private readonly config: LLMConfig,
  ) {
    this.window = info.window;
    this.thinks = config.thinking === "on";
  }

  /** Returns false if thinking was off already. */
  stopThinking(why: string, { emit }: Channel): boolean {
    if (!this.thinks) return false;
    this.thinks = false;
    emit({ type: "notice", kind: "recovery", message: `${why}, so thinking is now off.` });
    return true;
  }

  /** A reply that keeps repeating itself comes back as cut off. */
  async ask(question: Question, channel: Channel): Promise<Reply> {
    let temperature = question.temperature ?? this.config.temperature;
    for (let repetitions = 0; ; ) {
      try {
        return await retrying(() => this.attempt(question, temperature, channel), channel);
      } catch (error) {
        if (error instanceof OverthinkingError) this.stopThinking("Thinking passed its share of the window", channel);
        else if (!(error instanceof RepetitionError)) throw error;
        else if (question.purpose === "summary" || ++repetitions > REPETITION_RETRIES) {
          return { content: "", reasoning: "", calls: [], finish: "length" };
        } else {
          temperature = Math.max(temperature, 0.4 + 0.3 * repetitions);
          const message = `The reply kept repeating itself. Asking again at temperature ${temperature.toFixed(1)}.`;
          channel.emit({ type: "notice", kind: "retry", message });
        }
      }
    }
  }

  private async attempt(question: Question, temperature: number, { signal, emit }: Channel): Promise<Reply> {
    const { step, purpose, tokens, maxTokens } = question;
    const thinkingTokens = this.thinks && purpose === "step" ? Math.floor(Math.min(this.window / 4, maxTokens / 2)) : 0;
    const body = this.model.encode({ ...question, temperature, thinkingTokens });
    const line = `${question.thread ?? ""} ${purpose}`;
    emit({
      type: "request",
      step,
      purpose,
      tokens,
      window: this.window,
      delta: deltaBetween(this.previous.get(line), body),
    });
    this.previous.set(line, body);

    const guard = new StreamGuard(thinkingTokens);
    const runaway = new AbortController();
    const started = performance.now();
    let firstToken: number | undefined;
    const heartbeat = setInterval(
      () => emit({ type: "progress", label: firstToken ? "writing" : "waiting for the model" }),
      HEARTBEAT_MS,
    );
    const record = (raw: Reply, discarded?: true): Reply => {
      const now = performance.now();
      const completion_tokens = estimateTokens(Object.values(guard.seen).join(""));
      const reply = separateThinking(raw);
      emit({
        type: "reply",
        step,
        purpose,
        reply: { ...reply, usage: reply.usage ?? { prompt_tokens: tokens, cached_tokens: 0, completion_tokens } },
        prompt_ms: Math.round((firstToken ?? now) - started),
        generation_ms: Math.round(now - (firstToken ?? now)),
        ...(!reply.usage && { estimated: true }),
        ...(discarded && { discarded }),
      });
      return reply;
    };
    const watch: ModelIO["emit"] = (event) => {
      if (event.type === "notice" || event.type === "progress") return emit(event);
      if (runaway.signal.aborted) return;
      firstToken ??= performance.now();
      try {
        const shown = guard.pass(event);
        if (purpose === "step") emit(shown);
        if (shown.type === "text" && question.isEnough?.(guard.seen.text)) runaway.abort(ENOUGH);
      } catch (error) {
        runaway.abort(error);
      }
    };
    const cancel = (): void => runaway.abort(signal.reason);
    signal.addEventListener("abort", cancel);
    try {
      signal.throwIfAborted();
      const reply = await this.model.send(body, { signal: runaway.signal, emit: watch });
      runaway.signal.throwIfAborted();
      return record(reply);
    } catch (error) {
      const { text, reasoning, call_delta } = guard.seen;
      if (runaway.signal.reason === ENOUGH) return record({ content: text, reasoning, calls: [], finish: "stop" });
      if (firstToken) record({ content: text + call_delta, reasoning, calls: [], finish: "length" }, true);
      throw runaway.signal.aborted ? runaway.signal.reason : error;
    } finally {
      clearInterval(heartbeat);
      signal.removeEventListener("abort", cancel);
    }
  }
}

async function retrying<T>(act: () => Promise<T>, { signal, emit }: ModelIO): Promise<T> {
  for (let retry = 1; ; retry++) {
    try {
      return await act();
    } catch (error) {
      if (!(error instanceof TransientError)) throw error;
      const most = error.isBusy ? BUSY_RETRIES : RETRIES;
      const waitMs = error.retryAfterMs ?? Math.min(30_000, 250 * 2 ** (retry - 1));
      if (retry > most)
        throw new ServerError(
          `${error.message} Gave up after ${most} retries. Look at the server's log, and resume once it answers.`,
        );
      if (waitMs > LONGEST_WAIT_MS)
        throw new ServerError(`${error.message} Try again in ${Math.ceil(waitMs / 60_000)} minutes.`);
      emit({
        type: "notice",
        kind: "retry",
        message: `${error.message} Retry ${retry} of ${most} in ${waitMs / 1000} s.`,
      });
      await sleep(waitMs, undefined, { signal });
    }
  }
}
