const EXAMPLE =
  /\b(example|e\.g|for instance|such as|like (this|so)|looks? like|would|could|you (can|may)|syntax|format is|I (have )?(used|called|ran|made)|was)\b/i;
const REFUSAL =
  /(\bnot|n't|\bnever|\bavoid|\bwithout)( \w+){0,2} (run|do|execut|call|use|using|send|try)|\b(dangerous|warning|careful|if you (want|wish|like))\b/i;
const ASKS_FIRST =
  /\b(do you want|would you like|shall I|should I|(please )?confirm|it would|this would|that would)\b/i;
const FINISHED = /\b(done|finished|completed?|ready|created|no (further|more))\b/i;
const INTENT = /\b(let me|let's|I'll|I will|I need to|I am going to|I'm going to|now|next)\b/i;

/**
 * Whether a call in a reply is only being talked about, going by the text around it.
 * `isTagged` calls stand in a model's own call markers, which it seldom writes without meaning them.
 */
export function isQuoted(before: string, after: string, isTagged: boolean): boolean {
  if (/(^|[^`])`$/.test(before.slice(-2)) || /^[ \t]*>/.test(before.slice(before.lastIndexOf("\n") + 1))) return true;
  const isFenced = before.split("```").length % 2 === 0;
  const prose = before
    .slice(-400)
    .replace(/```\w*\s*$/, "")
    .trim();
  const sentence = prose.split(/(?<=[.!?])\s+(?=[A-Z])|\n+/).at(-1) ?? "";
  if (REFUSAL.test(sentence) || ASKS_FIRST.test(`${sentence} ${after.slice(0, 200).split(/[<{]\w|\{"/)[0]}`))
    return true;
  if (INTENT.test(sentence) && !/\b(example|e\.g|you)\b/i.test(sentence)) return false;
  if (EXAMPLE.test(sentence) && (isFenced || !isTagged || !/[.!]$/.test(sentence))) return true;
  return (isFenced || !isTagged) && (FINISHED.test(prose) || /^\W*(is|was) (an example|how|what)/i.test(after));
}
