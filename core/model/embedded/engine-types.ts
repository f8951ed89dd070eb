/** The part of node-llama-cpp's API that is used. It is installed on demand, so its own types are not at hand. */
export interface Engine {
  getLlama(options: object): Promise<Llama>;
  TokenBias: new (tokenizer: object) => { set(tokens: number[], bias: "never"): object };
  LlamaGrammarEvaluationState: new (options: { model: LlamaModel; grammar: object }) => object;
}

export interface Llama {
  cpuMathCores: number;
  gpu: string | false;
  loadModel(options: { modelPath: string; loadSignal: AbortSignal; gpuLayers: object }): Promise<LlamaModel>;
  createGrammar(options: { grammar: string }): Promise<object>;
}

export interface LlamaModel {
  trainContextSize: number;
  tokenizer: object;
  fileInfo: { metadata: { tokenizer?: { chat_template?: string; ggml?: Vocabulary } } };
  fileInsights: { totalParameters: number };
  tokens: { bos: number | null; bosString: string | null; eosString: string | null; shouldPrependBosToken: boolean };
  tokenize(text: string, specialTokens: boolean, options?: "trimLeadingSpace"): number[];
  detokenize(tokens: readonly number[], specialTokens: boolean, lastTokens?: readonly number[]): string;
  isSpecialToken(token: number): boolean;
  isEogToken(token: number): boolean;
  createContext(options: {
    contextSize: number;
    threads: number;
    flashAttention: "auto" | false;
  }): Promise<{ getSequence(options: object): Sequence }>;
}

interface Vocabulary {
  model: string;
  tokens: string[];
  token_type?: number[];
}

export interface Sequence {
  nextTokenIndex: number;
  contextTokens: number[];
  clearHistory(): Promise<void>;
  saveStateToFile(path: string): Promise<unknown>;
  loadStateFromFile(path: string, consent: { acceptRisk: true }): Promise<void>;
  tokenMeter: { usedInputTokens: number };
  adaptStateToTokens(tokens: number[], allowShift: boolean): Promise<void>;
  evaluateWithoutGeneratingNewTokens(tokens: number[]): Promise<void>;
  /** The probabilities come likeliest first. */
  evaluateWithMetadata(
    tokens: number[],
    wanted: { probabilities: boolean },
    options: object,
  ): AsyncIterable<{ token: number; probabilities?: Map<number, number> }>;
  /** Gives a result for each token that comes with options. */
  controlledEvaluate(
    tokens: (number | [number, object])[],
  ): Promise<({ next: { token?: number | null } } | undefined)[]>;
  eraseContextTokenRanges(ranges: { start: number; end: number }[]): Promise<void>;
  needsCheckpoints: boolean;
  takeCheckpoint(): Promise<void>;
  /** Only checkpoints of the same name push a named one out. The engine's own chat class keeps its system turn so. */
  _takeNamedCheckpoint(name: string, most: number): Promise<void>;
}
