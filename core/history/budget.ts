/** The least room, beside the system message, tools and brief, in which any work can be done. */
export const LEAST_ROOM = 400;
const MOST_RESULT_TOKENS = 12_000;
const MOST_SUMMARY_TOKENS = 1000;

/** How a window is shared out, in real tokens. */
export interface Budget {
  /** A prompt larger than this is compacted. */
  prompt: number;
  /** For what accumulates: calls, results and the summary. */
  history: number;
  result: number;
  summary: number;
}

/** `fixed` is what every request carries: the system message, the tools and the brief. */
export function budgetFor(window: number, fixed: number): Budget {
  const room = Math.max(0, window - fixed);
  const history = Math.floor(room - Math.min(window / 3, room / 2));
  return {
    prompt: fixed + history,
    history,
    result: Math.floor(Math.min(window / 4, history * 0.55, MOST_RESULT_TOKENS)),
    summary: Math.floor(Math.min(window / 10, history * 0.22, MOST_SUMMARY_TOKENS)),
  };
}
