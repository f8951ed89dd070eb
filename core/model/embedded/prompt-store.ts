import { hash, randomUUID } from "node:crypto";
import { mkdirSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { entriesOf, statIfPresent } from "../../../helpers/files.js";
import type { Sequence } from "./engine-types.js";

/** A shorter stretch is read again about as soon as it is loaded. */
const LEAST_TOKENS = 64;
const MOST_BYTES = 512 << 20;
/** The token list lies beside each state, under its name with this ending. */
const TOKENS = ".json";

interface Saved {
  path: string;
  tokens: number[];
}

/**
 * Keeps on disk what the model has read, so that a prompt which comes back, in this run or a later one, is not read
 * again. It is only a cache: whatever cannot be saved or loaded is read afresh.
 */
export class PromptStore {
  private readonly prefix: string;

  /** A state is of use only to the same `model` file in the same engine. */
  constructor(
    private readonly folder: string,
    model: string,
    engine: string,
  ) {
    const { size, mtimeMs } = statSync(model);
    this.prefix = hash("sha1", [model, size, mtimeMs, engine].join()).slice(0, 12);
  }

  /** Leaves the sequence holding as much of the start of a prompt as is known. */
  async prepare(sequence: Sequence, prompt: readonly number[]): Promise<void> {
    const held = sequence.contextTokens;
    const kept = sharedLength(held, prompt);
    const saved = this.list();
    const [best] = saved.toSorted((a, b) => sharedLength(b.tokens, prompt) - sharedLength(a.tokens, prompt));
    const known = Math.max(kept, ...saved.map(({ tokens }) => sharedLength(tokens, held)));
    const isWorthSaving = held.length - known >= LEAST_TOKENS;
    if (isWorthSaving) await this.save(sequence).catch(() => undefined);
    if (best && sharedLength(best.tokens, prompt) - kept >= LEAST_TOKENS) await this.load(sequence, best);
    if (isWorthSaving) this.trim();
  }

  private list(): Saved[] {
    return entriesOf(this.folder)
      .filter(({ name }) => name.startsWith(this.prefix) && name.endsWith(TOKENS))
      .flatMap(({ name }) => {
        const path = join(this.folder, name.slice(0, -TOKENS.length));
        try {
          return { path, tokens: JSON.parse(readFileSync(path + TOKENS, "utf8")) as number[] };
        } catch {
          return [];
        }
      });
  }

  /** The token list comes last, so no other process finds a state that is half written. */
  private async save(sequence: Sequence): Promise<void> {
    const path = join(this.folder, `${this.prefix}-${randomUUID()}`);
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    await sequence.saveStateToFile(path);
    writeFileSync(path + TOKENS, JSON.stringify(sequence.contextTokens));
  }

  private async load(sequence: Sequence, { path }: Saved): Promise<void> {
    try {
      await sequence.clearHistory();
      await sequence.loadStateFromFile(path, { acceptRisk: true });
      utimesSync(path, new Date(), new Date());
    } catch {
      remove(path);
    }
  }

  /** Those that were used longest ago go first. */
  private trim(): void {
    const states = entriesOf(this.folder)
      .filter(({ name }) => !name.endsWith(TOKENS))
      .map(({ name }) => join(this.folder, name))
      .map((path) => ({ path, stats: statIfPresent(path) }))
      .sort((a, b) => (b.stats?.mtimeMs ?? 0) - (a.stats?.mtimeMs ?? 0));
    let bytes = 0;
    for (const { path, stats } of states) {
      bytes += stats?.size ?? 0;
      if (bytes > MOST_BYTES) remove(path);
    }
  }
}

function remove(path: string): void {
  for (const each of [path + TOKENS, path]) rmSync(each, { force: true });
}

function sharedLength(one: readonly number[], other: readonly number[]): number {
  const differsAt = one.findIndex((token, index) => token !== other[index]);
  return differsAt < 0 ? one.length : differsAt;
}
