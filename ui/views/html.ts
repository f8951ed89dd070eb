import { visible } from "../../helpers/words.js";

/** Markup that is safe to put in a page. Parsed JSON can never be one, so a log cannot forge it. */
export class Html {
  constructor(readonly markup: string) {}

  toString(): string {
    return this.markup;
  }
}

const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&#39;" };

/** A template whose values show as text, unless they are `Html`. Arrays are joined; null and false show nothing. */
export function html(parts: TemplateStringsArray, ...values: unknown[]): Html {
  return new Html(parts.reduce((markup, part, index) => markup + markupOf(values[index - 1]) + part));
}

/** Any value as text: a string as it is, the rest as JSON. */
export function textOf(value: unknown): string {
  return typeof value === "string" ? value : (JSON.stringify(value, null, 2) ?? "");
}

/** A figure from a log, which may hold anything. */
export function amount(value: unknown): number {
  return typeof value === "number" && Number.isFinite(value) && value > 0 ? value : 0;
}

export function percent(part: unknown, whole: unknown): number {
  return amount(whole) && Math.min(100, Math.round((1000 * amount(part)) / amount(whole)) / 10);
}

function markupOf(value: unknown): string {
  if (value instanceof Html) return value.markup;
  if (Array.isArray(value)) return value.map(markupOf).join("");
  if (value === null || value === false) return "";
  if (typeof value === "number") return String(value);
  return visible(textOf(value)).replace(/[&<>"']/g, (character) => ENTITIES[character] ?? "");
}
