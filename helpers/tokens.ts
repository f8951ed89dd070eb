/**
 * Estimates tokens the way byte-pair tokenizers split text, erring high. Digits, mixed case, CJK and emoji
 * cost far more per character than prose, so a flat characters-per-token ratio would overflow a small window.
 */
export function estimateTokens(text: string): number {
  let tokens = 0;
  let previous: Kind = "digit";
  let run = 0;
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    const kind = kindOf(code);
    const continues = kind === previous || (previous === "upper" && kind === "lower" && run === 1);
    run = continues ? run + 1 : 1;
    if (kind === "lower") tokens += run === 1 ? 1 : run > 9 ? 0.55 : run > 5 ? 0.2 : 0;
    else if (kind === "upper") tokens += run === 1 ? 1 : 0.5;
    else if (kind === "mark") tokens += run === 1 ? 0.8 : run > 3 && code === text.charCodeAt(index - 1) ? 0.15 : 0.45;
    else if (kind === "space") tokens += run === 2 ? 1 : run > 2 ? 0.06 : 0;
    else if (kind === "newline") tokens += run === 1 ? 0.7 : 0.3;
    else if (kind === "digit") tokens += previous === "space" ? 2 : 1;
    else tokens += code < 0x800 ? 0.8 : 1.5;
    previous = kind;
  }
  return Math.ceil(tokens);
}

type Kind = "lower" | "upper" | "digit" | "space" | "newline" | "mark" | "wide";

function kindOf(code: number): Kind {
  if (code >= 97 && code <= 122) return "lower";
  if (code === 32 || code === 9) return "space";
  if (code >= 65 && code <= 90) return "upper";
  if (code >= 48 && code <= 57) return "digit";
  if (code === 10 || code === 13) return "newline";
  return code < 32 || code > 126 ? "wide" : "mark";
}

const MOST_CHARACTERS_PER_TOKEN = 20;

/** The longest start (or end) of the text that fits, ending at a line break where one is near. */
export function fitTokens(text: string, maxTokens: number, side: "start" | "end" = "start"): string {
  const take = (length: number): string =>
    side === "start" ? text.slice(0, length) : text.slice(text.length - length);
  let low = 0;
  let high = Math.min(text.length, Math.max(0, Math.floor(maxTokens)) * MOST_CHARACTERS_PER_TOKEN);
  if (high === text.length && estimateTokens(text) <= maxTokens) return text;
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (estimateTokens(take(middle)) <= maxTokens) low = middle;
    else high = middle - 1;
  }
  const part = take(low);
  const wholeLines = side === "start" ? part.slice(0, part.lastIndexOf("\n") + 1) : part.slice(part.indexOf("\n") + 1);
  if (wholeLines.length > part.length / 2 && wholeLines.length < part.length) return wholeLines;
  return part.replace(/^[\udc00-\udfff]|[\ud800-\udbff]$/g, "");
}

/** Keeps the start and the end of a text that is too long, and says what went and how to get it. */
export function clip(text: string, maxTokens: number, advice = ""): string {
  if (fitTokens(text, maxTokens).length === text.length) return text;
  const note = (count: number): string => `\n[${count} characters left out${advice && `. ${advice}`}]\n`;
  const room = maxTokens - estimateTokens(note(text.length)) - 2;
  const start = fitTokens(text, room * 0.4);
  const end = fitTokens(text, room * 0.6, "end");
  return start.trimEnd() + note(text.length - start.length - end.length) + end;
}

/** As many of the lines as fit. */
export function fitLines(lines: readonly string[], maxTokens: number): string[] {
  const kept: string[] = [];
  let left = maxTokens;
  for (const line of lines) {
    left -= estimateTokens(line) + 1;
    if (left < 0) break;
    kept.push(line);
  }
  return kept;
}
