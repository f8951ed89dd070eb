import type { Attempt } from "../attempts.js";

const MOST_OPINIONS = 5;

/** What a draft printed for each of the same commands. Undefined stands for a command that failed. */
export type Outputs = (string | undefined)[];

export interface Probed {
  outputs: Outputs;
  /** So many of the first commands have to work. A draft may turn the others down. */
  needed: number;
}

interface Opinion extends Pick<Probed, "needed"> {
  attempt: Attempt;
  /** Of each output, the words and numbers that count. */
  gists: (string[] | undefined)[];
}

/**
 * Chooses among drafts that pass their tests. A small model goes wrong in many ways and right in one, so drafts are
 * written until some of them print the same for inputs whose right answers nobody knows.
 */
export class Agreement {
  private readonly opinions: Opinion[] = [];
  private isChance = false;

  /** `probe` runs the draft that the workspace holds. It gives nothing if the output differs from run to run. */
  constructor(
    private readonly probe: () => Promise<Probed | undefined>,
    /** Tells the words of an output that are a draft's own labels, and so no part of the answer. */
    private readonly labelsOf: (attempt: Attempt) => (word: string) => boolean,
    /** With no example to pass, two drafts agree too easily, and it takes three. */
    private readonly hasExample: boolean,
  ) {}

  async add(attempt: Attempt): Promise<void> {
    const probed = await this.probe();
    this.isChance ||= probed === undefined;
    const { outputs = [], needed = 0 } = probed ?? {};
    const isLabel = this.labelsOf(attempt);
    const gistOf = (output: string): string[] => wordsAndNumbersIn(output).filter((word) => !isLabel(word));
    this.opinions.push({
      attempt,
      needed,
      gists: outputs.map((each) => (each === undefined ? undefined : gistOf(each))),
    });
  }

  /** The model wrote the same code again. */
  repeat(attempt: Attempt): void {
    this.opinions.push(...this.opinions.filter((each) => each.attempt === attempt).slice(0, 1));
  }

  hasPassed(attempt: Attempt): boolean {
    return this.opinions.some((each) => each.attempt === attempt);
  }

  isSettled(): boolean {
    return this.isChance || this.agreeing(this.hasExample ? 2 : 3).length > 0 || this.opinions.length >= MOST_OPINIONS;
  }

  /** Several drafts have passed, and no two print the same. */
  isDivided(): boolean {
    return !this.isChance && this.opinions.length > 1 && this.agreeing(2).length === 0;
  }

  /** The draft that fails least and is most like the others. Of equals, the earliest. */
  choice(): { attempt: Attempt; why: string } | undefined {
    const { opinions } = this;
    const support = (opinion: Opinion): number =>
      opinions.reduce((sum, other) => sum + likeness(opinion, other), 0) / opinions.length;
    const [agreed] = [...this.agreeing(3), ...this.agreeing(2)];
    const [chosen] = agreed ? [agreed] : opinions.toSorted((a, b) => support(b) - support(a));
    const why = agreed ? "another draft prints the same." : `it is the most typical of ${opinions.length} drafts.`;
    return chosen && { attempt: chosen.attempt, why: opinions.length > 1 ? why : "" };
  }

  /** Those of which there are so many alike. */
  private agreeing(many: number): Opinion[] {
    const { opinions } = this;
    return opinions.filter((one) => opinions.filter((other) => likeness(one, other) === 1).length >= many);
  }
}

/** From 0 to 1. A needed command that failed is like nothing, itself included. */
function likeness(one: Opinion, other: Opinion): number {
  const shares = one.gists.flatMap((gist, index) => {
    const [mine, theirs] = [gist && pairsIn(gist), other.gists[index] && pairsIn(other.gists[index])];
    if (!mine || !theirs) return index < one.needed ? 0 : [];
    return mine.filter((pair) => theirs.includes(pair)).length / Math.max(mine.length, theirs.length);
  });
  return shares.reduce((sum, share) => sum + share, 0) / (shares.length || 1);
}

/** Each word with the one before it, so that order counts. */
function pairsIn(words: readonly string[]): string[] {
  return [...words, ""].map((word, index) => `${words[index - 1]} ${word}`);
}

/** Numbers count to two places. */
export function wordsAndNumbersIn(text: string): string[] {
  const words = text.toLowerCase().match(/(?<![\w.])-?\d+(?:\.\d+)?|\p{L}+|\d+/gu) ?? [];
  return words.map((word) => (/\d/.test(word) ? String(Number(Number(word).toFixed(2))) : word));
}
