import { commentOf, type Definition } from "../../helpers/code/index.js";
import { fenced } from "../../helpers/markdown.js";
import { estimateTokens, fitTokens } from "../../helpers/tokens.js";
import { shorten } from "../../helpers/words.js";
import { fenceOf } from "../solve/languages.js";
import type { Found } from "./sources.js";

/** With less, the start of a definition would say nothing. */
const LEAST_TOKENS = 40;
const SUMMARY_CHARACTERS = 160;

export const placeOf = ({ path, definition }: Found): string => `${path}:${definition.line}`;

/** The first paragraph of a definition's comment. */
export function summaryOf({ doc }: Definition): string {
  const prose = doc.replace(/^[ \t]*(?:r?"""|r?'''|[/*#]+)|"""|'''|\*\/|\]\(\S+\)|[[`*]/gm, "").trim();
  return shorten(prose.split(/\n\s*\n/)[0] ?? "", SUMMARY_CHARACTERS);
}

/** A definition's source, under as much of its leading comment as fits. */
export function commented(definition: Definition, commentTokens: number, code = definition.text): string {
  const comment = commentOf(definition);
  const start = fitTokens(comment, commentTokens).trimEnd();
  const closing = start && start !== comment && comment.endsWith("*/") ? " */" : "";
  return [start + closing, code].filter(Boolean).join("\n");
}

/** Code under a definition's name, file and line. */
export function underHeading(found: Found, code: string): string {
  return `${found.definition.name}, at ${placeOf(found)}:\n${fenced(code, fenceOf(found.path))}`;
}

/** Of a definition that does not fit, the start. A long comment does not push out the code that follows it. */
export function showDefinition(found: Found, maxTokens: number): string {
  const room = maxTokens - estimateTokens(underHeading(found, "")) - 4;
  const code = commented(found.definition, Math.max(room / 2, room - estimateTokens(found.definition.text) - 4));
  const start = fitTokens(code, room);
  return underHeading(found, start === code ? code : `${start.trimEnd()}\n…`);
}

/** Definitions, best first, within a budget. Each may take half of what those before it have left, and the last all. */
export function showDefinitions(all: readonly Found[], maxTokens: number): string[] {
  let left = maxTokens;
  return all.flatMap((found, index) => {
    const share = index === all.length - 1 ? left : Math.max(left / 2, Math.min(left, LEAST_TOKENS * 2));
    const shown = showDefinition(found, share);
    if (share < LEAST_TOKENS || estimateTokens(shown) > left) return [];
    left -= estimateTokens(shown);
    return shown;
  });
}
