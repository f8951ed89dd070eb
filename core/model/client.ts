import { setTimeout as sleep } from "node:timers/promises";
import { ServerError } from "../../helpers/errors.js";
import { estimateTokens } from "../../helpers/tokens.js";
import type { LLMConfig } from "../config.js";
import type { Purpose } from "../events.js";
import { deltaBetween } from "../request-delta.js";
import { Attempt, type Channel, RamblingError, ThoughtStopped } from "./attempt.js";
import type { CommentMark } from "./comment-marks.js";
import type { Family } from "./families/family.js";
import { familyNamed, samplingOf } from "./families/index.js";
import {
  type Model,
  type ModelInfo,
  type ModelIO,
  type ModelRequest,
  type Reply,
  type RequestBody,
  TransientError,
} from "./model.js";
import { RepetitionError } from "./stream-guard.js";
import { notesOf, Thinking, withNotes } from "./thinking.js";

const RETRIES = 4;
const BUSY_RETRIES = 9;
const LONGEST_WAIT_MS = 300_000;
const REPETITION_RETRIES = 2;
const OVERTHINKING_RETRIES = 2;
/** Room for the JSON that some servers put around a choice. */
const CHOICE_SPARE_TOKENS = 24;
const CUT_OFF: Answer = { content: "", reasoning: "", calls: [], finish: "length", addedTokens: 0 };

/** What is wanted of one reply. */
export interface ReplyOptions {
  /** The reply has to be a tool call. */
  mustCall?: boolean;
  /** Text that the reply starts with, ending on a line break. It is ignored where the back end cannot continue it. */
  begin?: string;
  /** Strings that end a begun reply, and are left out of it. */
  stop?: readonly string[];
  /** Comments that a begun reply may not open, where the back end can enforce that. */
  avoid?: readonly CommentMark[];
  /** Caps the answer. Thinking comes on top. */
  maxTokens?: number;
  /** The reply is one of these, where the back end can enforce that. It never thinks. */
  choices?: readonly string[];
  /** How many of the likeliest first tokens to tell, where the back end can. */
  likeliest?: number;
  /** Decides under `thinking: auto`. Unset, the model thinks once an attempt has failed. */
  think?: boolean;
  /** In place of the setting. */
  temperature?: number;
  /** Stops the reply as soon as its text holds all that is wanted. */
  isEnough?(text: string): boolean;
}

export interface Question extends ReplyOptions, Pick<ModelRequest, "messages" | "tools" | "thread"> {
  step: number;
  purpose: Purpose;
  /** The estimated size of the prompt. */
  tokens: number;
  /** What the window leaves for thinking and answer together. */
  room: number;
  /** Stops the reply as `isEnough` does, but only in text that cannot be a thought. */
  hasGoneTooFar?(text: string): boolean;
}

export interface Answer extends Reply {
  /** The estimated size of what was added to the question's messages. */
  addedTokens: number;
}

/** What earlier attempts at a question have changed. */
interface Adjustments {
  /** A thought that stands in for further thinking. */
  notes: string;
  leastTemperature: number;
}

/** A model that is connected: retries, runaway replies and the log of requests are handled here. */
export class ModelClient {
  /** Shrinks when the server turns out to have less. */
  window: number;
  readonly family: Family | undefined;
  private readonly thinking: Thinking;
  private canForceCalls = true;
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
    this.family = familyNamed(info.family);
    this.thinking = new Thinking(config.thinking, info);
  }

  startTask(): void {
    this.thinking.hasFailed = false;
  }

  /** Under `thinking: auto`, the model thinks from here to the end of the task. */
  attemptFailed(): void {
    this.thinking.hasFailed = true;
  }

  /** Whether the model will see a reply's beginning from the start. */
  seesBeginning(think: boolean): boolean {
    return Boolean(this.info.can_begin) && this.thinking.budget(this.window, think) === 0;
  }

  /** Returns false if thinking was off already. */
  stopThinking(why: string, { emit }: Channel): boolean {
    if (!this.thinking.isAllowed) return false;
    this.thinking.isAllowed = false;
    emit({ type: "notice", kind: "recovery", message: `${why}, so thinking is now off.` });
    return true;
  }

  /** Returns false if the settings insist on native calls. */
  giveUpNativeCalls(): boolean {
    if (this.config.tool_format === "auto") this.info.native_tools = false;
    return this.config.tool_format === "auto";
  }

  /** A reply that keeps repeating itself comes back as cut off. */
  async ask(question: Question, channel: Channel): Promise<Answer> {
    const retry = (message: string): void => channel.emit({ type: "notice", kind: "retry", message });
    const adjusted: Adjustments = { notes: "", leastTemperature: 0 };
    let [repetitions, overruns] = [0, 0];
    for (;;) {
      const wasAsked = this.thinkingTokens(question, adjusted) > 0;
      try {
        const reply = await retrying(() => this.attempt(question, adjusted, channel), channel);
        if (!wasAsked && reply.reasoning) {
          this.thinking.isUnstoppable = true;
          if (!reply.content.trim() && reply.calls.length === 0) throw new ThoughtStopped(reply.reasoning, true);
        }
        return { ...reply, addedTokens: estimateTokens(adjusted.notes) };
      } catch (error) {
        if (error instanceof RepetitionError) {
          if (question.purpose !== "step" || ++repetitions > REPETITION_RETRIES) return CUT_OFF;
          adjusted.leastTemperature = 0.5 + 0.3 * repetitions;
          retry("The reply kept repeating itself. Asking again, at a higher temperature.");
        } else if (error instanceof RamblingError) {
          this.canForceCalls = false;
          retry(
            "The model wrote prose where a call was required, and could not end it. Asking again, with a free choice.",
          );
        } else if (!(error instanceof ThoughtStopped)) throw error;
        else if (wasAsked && error.isOverrun && this.thinking.mode === "on") {
          this.stopThinking("Thinking passed its share of the window", channel);
        } else {
          if (!wasAsked) this.thinking.isUnstoppable = true;
          if (!wasAsked && ++overruns > OVERTHINKING_RETRIES) {
            if (question.purpose === "step") throw keepsThinking();
            return CUT_OFF;
          }
          if (error.isOverrun)
            retry(
              `The model ${wasAsked ? "thought past its budget" : "only thought, though told not to"}. Asking for its answer.`,
            );
          adjusted.notes = notesOf(error.thought, question.room / 4);
        }
      }
    }
  }

  /** The most that a thought may take. */
  private share({ room }: Question): number {
    return Math.floor(Math.min(this.window / 4, room / 2));
  }

  private thinkingTokens(question: Question, { notes }: Adjustments): number {
    const { purpose, choices, think } = question;
    return purpose !== "step" || choices || notes ? 0 : this.thinking.budget(this.share(question), think);
  }

  private requestFor(question: Question, adjusted: Adjustments): ModelRequest {
    const { thread, purpose, tools, begin, stop, avoid = [], choices, likeliest } = question;
    const thinkingTokens = this.thinkingTokens(question, adjusted);
    const room = question.room - estimateTokens(adjusted.notes);
    const answer = choices ? Math.max(...choices.map(estimateTokens)) * 2 + CHOICE_SPARE_TOKENS : question.maxTokens;
    const thought = thinkingTokens || (this.thinking.isUnstoppable ? this.share(question) : 0);
    const usual = choices ? 0 : samplingOf(this.family, thinkingTokens > 0).temperature;
    const canBegin = this.info.can_begin && !choices && (thinkingTokens === 0 || this.info.provider === "embedded");
    const forbidden = avoid.flatMap((mark) => this.info.comment_tokens?.[mark] ?? []);
    return {
      thread,
      purpose,
      messages: withNotes(question.messages, adjusted.notes),
      tools,
      mustCall: this.canForceCalls && (question.mustCall ?? false),
      choices,
      likeliest,
      maxTokens: Math.min(room, Math.ceil(answer ?? room) + thought),
      thinkingTokens,
      temperature: Math.max(question.temperature ?? this.config.temperature ?? usual, adjusted.leastTemperature),
      ...(begin && canBegin && { begin: this.info.joins_indent ? begin.replace(/\n$/, "") : begin, stop }),
      ...(begin && canBegin && forbidden.length > 0 && { forbidden }),
    };
  }

  private attempt(question: Question, adjusted: Adjustments, channel: Channel): Promise<Reply> {
    const { step, purpose, tokens, isEnough, hasGoneTooFar } = question;
    const request = this.requestFor(question, adjusted);
    const body = this.model.encode(request);
    const line = `${question.thread ?? ""} ${purpose}`;
    const delta = deltaBetween(this.previous.get(line), body);
    channel.emit({ type: "request", step, purpose, tokens, window: this.window, delta });
    this.previous.set(line, body);

    const thinks = request.thinkingTokens > 0;
    // A template may open a thought itself, and the stream then shows nothing of that until it ends.
    const isAnswer = (hasThought: boolean): boolean => hasThought || !(thinks || this.thinking.isUnstoppable);
    const plan = {
      step,
      purpose,
      tokens,
      request,
      family: this.family,
      mostThought: request.thinkingTokens || this.share(question),
      stopsAfterThought: Boolean(thinks && question.begin && !request.begin && this.info.can_begin),
      isEnough: (text: string, hasThought: boolean): boolean =>
        Boolean(isEnough?.(text) || (isAnswer(hasThought) && hasGoneTooFar?.(text))),
    };
    return new Attempt(body, plan, channel).run(this.model);
  }
}

function keepsThinking(): ServerError {
  return new ServerError(
    "The model keeps thinking and gives no answer, though the request turns thinking off. " +
      "Turn thinking off in the server, give it a larger window, or choose another model.",
  );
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
