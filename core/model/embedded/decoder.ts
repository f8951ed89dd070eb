import type { Sampling } from "../families/family.js";
import type { LikelyToken, ModelIO, TokenUsage } from "../model.js";
import type { Sequence } from "./engine-types.js";
import { writeWithGuesses } from "./guessing.js";
import type { Runtime } from "./runtime.js";
import { tokenText } from "./token-text.js";

/** Small enough that an abort is noticed soon on a slow processor. */
const PROMPT_BATCH = 128;
/** The end of a prompt may be tokenised differently once a reply follows it, so the checkpoint comes before it. */
const UNSETTLED_TOKENS = 8;
/** Tokens can end inside a character. After this many in a row, the bytes are taken to be invalid. */
const MAX_HELD_TOKENS = 32;

export interface Limits extends Sampling {
  maxTokens: number;
  forbidden?: readonly number[];
  likeliest?: number;
}

/** Produces one reply's tokens, within its budget and the window. */
export class Decoder {
  /** Set when the model ends its turn (`stop`), or no room is left (`length`). */
  finish?: "stop" | "length";
  likeliest?: LikelyToken[];
  private readonly tokens: number[];
  private cached = 0;
  /** Tokens that were put in the model's mouth. They are read, not written, so they count as prompt. */
  private inserted = 0;

  constructor(
    private readonly runtime: Runtime,
    private readonly prompt: readonly number[],
    private readonly sampling: Limits,
    private readonly io: ModelIO,
  ) {
    this.tokens = [...prompt];
  }

  /** Staying inside the window is what keeps the engine from shifting the context. */
  private get limit(): number {
    return Math.min(this.runtime.window, this.prompt.length + this.inserted + this.sampling.maxTokens);
  }

  get usage(): TokenUsage {
    const length = this.prompt.length + this.inserted;
    return { prompt_tokens: length, cached_tokens: this.cached, completion_tokens: this.tokens.length - length };
  }

  /** The reply so far, without the token that ends the turn. */
  get reply(): number[] {
    return this.tokens.slice(this.prompt.length, this.finish === "stop" ? -1 : undefined);
  }

  /** Evaluates the part of the prompt that the cache does not hold. Its first `shared` tokens outlast the conversation. */
  async readPrompt(shared: number): Promise<void> {
    const { sequence, prompts } = this.runtime;
    if (!sequence.needsCheckpoints) await prompts.prepare(sequence, this.prompt);
    const before = sequence.tokenMeter.usedInputTokens;
    await sequence.adaptStateToTokens(this.prompt.slice(0, -1), false);
    // A hybrid model such as Qwen 3.5 cannot rewind: it returns to a checkpoint and reads on from there.
    this.cached = sequence.nextTokenIndex - (sequence.tokenMeter.usedInputTokens - before);
    const settled = this.prompt.length - UNSETTLED_TOKENS;
    const total = this.prompt.length;
    for (let done = sequence.nextTokenIndex; done < settled; done = sequence.nextTokenIndex) {
      this.io.signal.throwIfAborted();
      this.io.emit({ type: "progress", label: "Reading the prompt", done, total, unit: "tokens" });
      const end = Math.min(done + PROMPT_BATCH, settled, done < shared ? shared : Infinity);
      await sequence.evaluateWithoutGeneratingNewTokens(this.prompt.slice(done, end));
      if (end === shared) await sequence._takeNamedCheckpoint("system", 1);
    }
    await sequence.takeCheckpoint();
  }

  /** Puts words in the model's mouth. Control tokens in them stay plain text, unless they are `markup`. */
  insert(text: string, kind?: "markup"): void {
    const tokens = this.runtime.model.tokenize(text, kind === "markup", "trimLeadingSpace");
    if (this.tokens.length + tokens.length > this.runtime.window) this.finish ??= "length";
    if (this.finish) return;
    this.tokens.push(...tokens);
    this.inserted += tokens.length;
  }

  /** Takes back the token that `generate` yielded last. It has not been evaluated yet. */
  replaceLast(text: string): void {
    this.tokens.pop();
    this.insert(text, "markup");
    // The token was written all the same.
    this.inserted--;
  }

  /** Yields text, a whole character or more at a time, until the caller stops or `finish` is set. */
  async *generate(gbnf?: string): AsyncGenerator<string> {
    if (this.tokens.length >= this.limit) this.finish ??= "length";
    if (this.finish) return;
    const { engine, llama, model, sequence } = this.runtime;
    const grammar = gbnf && (await llama.createGrammar({ grammar: gbnf }));
    const { forbidden, likeliest } = this.sampling;
    const tokenBias = forbidden && new engine.TokenBias(model.tokenizer).set([...forbidden], "never");
    const { temperature, top_p: topP, top_k: topK } = this.sampling;
    // The engine's default seed changes only once a second.
    const sampling = (): object => ({ temperature, topP, topK, tokenBias, seed: Math.floor(Math.random() * 2 ** 31) });
    // A wrong guess has to be taken back, which neither a grammar nor a hybrid model allows.
    const written: ReturnType<Sequence["evaluateWithMetadata"]> =
      grammar || likeliest || sequence.needsCheckpoints
        ? sequence.evaluateWithMetadata(
            this.tokens.slice(sequence.nextTokenIndex),
            { probabilities: Boolean(likeliest) },
            {
              ...sampling(),
              yieldEogToken: true,
              grammarEvaluationState: grammar && new engine.LlamaGrammarEvaluationState({ model, grammar }),
            },
          )
        : writeWithGuesses(sequence, this.tokens, this.limit, sampling);
    let shown = this.tokens.length;
    for await (const { token, probabilities } of written) {
      this.io.signal.throwIfAborted();
      this.likeliest ??=
        probabilities &&
        [...probabilities]
          .slice(0, likeliest)
          .map(([each, chance]) => ({ token: model.detokenize([each], false), logprob: Math.log(chance) }));
      this.tokens.push(token);
      this.io.count?.(this.usage);
      if (model.isEogToken(token)) {
        this.finish = "stop";
        return;
      }
      const fresh = this.tokens.slice(shown);
      const text = tokenText(model, fresh, this.tokens.slice(Math.max(0, shown - 3), shown));
      if (!text.endsWith("\uFFFD") || fresh.length > MAX_HELD_TOKENS) {
        shown = this.tokens.length;
        yield text;
      }
      if (this.tokens.length >= this.limit) break;
    }
    this.finish ??= "length";
  }
}
