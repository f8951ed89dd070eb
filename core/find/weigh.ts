import { clip } from "../../helpers/tokens.js";
import type { Thread } from "../history/thread.js";
import { gistOf, weightsOfTerms } from "./gist.js";
import type { Ranked } from "./rank.js";

const ROLE = "Say whether a function is exactly the one that a question is looking for. Answer yes or no.";
const MOST_WEIGHED = 15;
const QUESTION_TOKENS = 200;
const LIKELIEST = 10;
/** In natural logarithms of the odds: what the search's best is given over one that it scores nothing. */
const SEARCH_WEIGHT = 1.5;
/** A class is said to do all that its methods do, and one of those is the better answer. */
const WHOLE_CLASS = 1.5;
/** For a word that is not among the likeliest. */
const LEAST_LOGPROB = -12;

/**
 * Puts the best definitions in the order in which they answer a question. A small model picks badly from a list, and
 * says no to nearly everything. But how near it comes to saying yes, for one at a time, tells much.
 */
export async function weigh(question: string, ranked: readonly Ranked[], thread: Thread): Promise<Ranked[]> {
  if (ranked.length < 2) return [...ranked];
  const weighed: Ranked[] = [];
  const best = ranked.slice(0, MOST_WEIGHED);
  const weights = weightsOfTerms(question, ranked);
  for (const found of best) {
    thread.emit({ type: "progress", label: "looking at the likeliest code", done: weighed.length, total: best.length });
    const odds = await oddsOfYes(
      `Question: ${clip(question, QUESTION_TOKENS)}\n\nFunction: ${gistOf(found, weights)}`,
      thread,
    );
    const searched = (SEARCH_WEIGHT * found.score) / (ranked[0]?.score ?? 1);
    weighed.push({ ...found, score: odds + searched - (found.definition.kind === "class" ? WHOLE_CLASS : 0) });
  }
  return weighed.sort((a, b) => b.score - a.score);
}

/** Where the back end tells no probabilities, the word that the model wrote has to do. */
async function oddsOfYes(content: string, thread: Thread): Promise<number> {
  const reply = await thread.replyTo(
    [
      { role: "system", content: ROLE },
      { role: "user", content },
    ],
    { begin: "Answer:", maxTokens: 1, likeliest: LIKELIEST, temperature: 0 },
  );
  const tokens = reply.likeliest ?? [{ token: reply.content.replace("Answer:", ""), logprob: 0 }];
  const logprobOf = (word: string): number =>
    tokens.find(({ token }) => token.trim().toLowerCase() === word)?.logprob ?? LEAST_LOGPROB;
  return logprobOf("yes") - logprobOf("no");
}
