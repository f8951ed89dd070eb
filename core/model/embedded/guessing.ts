import type { Sequence } from "./engine-types.js";

/** The latest tokens must have come before in so long a row. After a shorter one, most guesses are wrong. */
const LEAST_MATCH = 4;
/** After a row this long, the model is copying, and more is guessed at once. */
const SURE_MATCH = 12;
/** With the token before them, these fill the groups of four that a processor multiplies fastest. */
const [FEW_GUESSES, MANY_GUESSES] = [3, 7];

/**
 * Yields the tokens that the model writes after `known`. Where it is copying earlier text, what came next there is
 * evaluated ahead in one batch, and kept as far as the model samples the same. So the reply is one that it could have
 * written token by token, only sooner. The last token yielded has not been evaluated, and none is put at `limit`.
 */
export async function* writeWithGuesses(
  sequence: Sequence,
  known: readonly number[],
  limit: number,
  sampling: () => object,
): AsyncGenerator<{ token: number }> {
  const tokens = [...known];
  for (;;) {
    const last = tokens.length - 1;
    const guess = guessAfter(tokens).slice(0, Math.max(0, limit - tokens.length - 1));
    const asked = [...tokens.slice(last), ...guess].map((token): [number, object] => [
      token,
      { generateNext: { token: true, options: sampling() } },
    ]);
    const results = await sequence.controlledEvaluate([...tokens.slice(sequence.nextTokenIndex, last), ...asked]);
    try {
      for (const [index, result] of results.slice(-asked.length).entries()) {
        const token = result?.next.token;
        if (token === undefined || token === null) throw new Error("No token could be sampled.");
        tokens.push(token);
        yield { token };
        if (token !== guess[index]) break;
      }
    } finally {
      const [start, end] = [tokens.length - 1, sequence.nextTokenIndex];
      if (start < end) await sequence.eraseContextTokenRanges([{ start, end }]);
    }
  }
}

/** What followed the longest earlier row like the one that the tokens end on. Of equals, the latest. */
function guessAfter(tokens: readonly number[]): number[] {
  let best = { end: 0, length: LEAST_MATCH - 1 };
  for (let end = tokens.length - 1; end > 0; end--) {
    let length = 0;
    while (length < SURE_MATCH && length < end && tokens[end - 1 - length] === tokens.at(-1 - length)) length++;
    if (length > best.length) best = { end, length };
  }
  const many = best.length === SURE_MATCH ? MANY_GUESSES : FEW_GUESSES;
  return best.end > 0 ? tokens.slice(best.end, best.end + many) : [];
}
