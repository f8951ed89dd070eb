import { posix } from "node:path";
import { commentOf, termsOf } from "../../helpers/code/index.js";
import { shorten } from "../../helpers/words.js";
import { summaryOf } from "./show.js";
import type { Found } from "./sources.js";

const START_CHARACTERS = 160;
const LINE_CHARACTERS = 100;
const MOST_LINES = 2;
/** A line must share a rare word with the question, or a few commoner ones. */
const LEAST_MATCH = 2.5;
const TELLING_LENGTH = 5;

/** How much each term of a question says. One that is short, or that many of the definitions hold, says little. */
export function weightsOfTerms(question: string, all: readonly Found[]): Map<string, number> {
  const texts = all.map(({ definition }) => `${definition.doc}\n${definition.text}`.toLowerCase());
  const weightOf = (term: string): number =>
    Math.log(texts.length / (1 + texts.filter((text) => text.includes(term)).length)) *
    Math.min(1, term.length / TELLING_LENGTH);
  return new Map(termsOf(question).map((term) => [term, weightOf(term)]));
}

/** A definition in a few lines: its name, its file, its summary, and the lines that hold the most of the other terms. */
export function gistOf({ path, definition }: Found, weights: ReadonlyMap<string, number>): string {
  const { name, kind, doc, text, signature } = definition;
  const summary = summaryOf(definition);
  const body = text.slice(signature.length);
  const lines = (kind === "class" ? doc : `${commentOf(definition)}\n${body}`)
    .split("\n")
    .map((line) => ({ line: line.replace(/^[\s*/#]+/, ""), terms: termsOf(line) }));
  const shown = new Set(termsOf(`${name} ${summary}`));
  const matchOf = ({ terms }: (typeof lines)[0]): number =>
    terms.reduce((sum, term) => sum + (shown.has(term) ? 0 : (weights.get(term) ?? 0)), 0);
  const chosen: typeof lines = [];
  while (chosen.length < MOST_LINES + Number(!summary)) {
    const best = lines.reduce((one, other) => (matchOf(other) > matchOf(one) ? other : one));
    if (matchOf(best) < LEAST_MATCH) break;
    chosen.push(best);
    for (const term of best.terms) shown.add(term);
  }
  const opening = summary || (chosen.length > 0 ? "" : shorten(body, START_CHARACTERS));
  const matches = lines.filter((each) => chosen.includes(each)).map(({ line }) => shorten(line, LINE_CHARACTERS));
  return [`${name} in ${posix.basename(path)}: ${opening}`, ...matches].join("\n... ");
}
