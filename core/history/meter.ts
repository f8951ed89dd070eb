/** What a chat template adds to a request, before any has been counted. */
const TEMPLATE_TOKENS = 40;
const LEAST_TELLING_GROWTH = 80;

interface Reading {
  estimate: number;
  tokens: number;
}

/** Turns estimates into the model's own tokens, learning from what the server reports. */
export class Meter {
  /** Real tokens per estimated token. It rises at once and falls slowly, since erring low overflows. */
  ratio = 1;
  /** The smallest request seen, which says what the system message and tools really cost. */
  private base: Reading | undefined;
  /** The latest request, while the history still extends it. */
  private last: Reading | undefined;

  /** `atLeast` leaves room for error in the part that has not been counted. */
  tokens(estimate: number, atLeast = false): number {
    const known = this.last && estimate >= this.last.estimate ? this.last : this.base;
    const growth = estimate - (known?.estimate ?? 0);
    const scale = growth > 0 ? this.ratio * (atLeast ? 1.2 : 1) : Math.min(1, this.ratio);
    return Math.ceil((known?.tokens ?? TEMPLATE_TOKENS) + growth * scale);
  }

  observe(estimate: number, tokens: number): void {
    // No tokenizer is this thrifty: the count is a placeholder, or leaves out what was cached.
    if (tokens < estimate * 0.4) return;
    const known = this.last ?? this.base ?? { estimate: 0, tokens: 150 };
    if (estimate - known.estimate >= LEAST_TELLING_GROWTH) {
      const seen = Math.min(4, Math.max(0.85, (tokens - known.tokens) / (estimate - known.estimate)));
      this.ratio = seen > this.ratio ? seen : this.ratio * 0.7 + seen * 0.3;
    }
    this.last = { estimate, tokens };
    if (!this.base || estimate <= this.base.estimate) this.base = this.last;
  }

  /**
   * The most tokens known to fit, if this count shows that the server dropped part of the request.
   * `optional` is the part that a template may leave out by right: earlier reasoning.
   */
  truncatedAt(estimate: number, tokens: number, optional: number): number | undefined {
    const { last } = this;
    const growth = estimate - (last?.estimate ?? 0);
    if (tokens < 600 || growth < 2 * LEAST_TELLING_GROWTH) return undefined;
    const expected = (last?.tokens ?? 0) + growth * (last ? 0.25 : 0.45) - optional * this.ratio * 1.2;
    return tokens < expected ? Math.max(tokens, last?.tokens ?? 0) : undefined;
  }

  /** The history no longer extends the latest request. */
  rewind(): void {
    this.last = undefined;
  }
}
