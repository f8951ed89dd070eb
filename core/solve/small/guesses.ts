import { estimateTokens } from "../../../helpers/tokens.js";
import type { Thread } from "../../history/thread.js";
import { fenceOf } from "../languages.js";
import type { Line } from "./lines.js";

const MOST_CODE_TOKENS = 600;
/** The start of a long definition is left out so many lines at a time, which keeps the rest in the server's cache. */
const CUT_LINES = 15;
const SPARE_TOKENS = 12;
const PART = /[\p{L}\p{N}_]+|[^\p{L}\p{N}_\s]+/gu;
const COMMENT = /^\s*(#|\/[/*]|\*)/;

/** A comment cannot be the fault, and a lone word or bracket seldom is. */
export function isWorthGuessing({ text, found }: Line): boolean {
  const isDoc = found.definition.doc.includes(text.trim());
  return !COMMENT.test(text) && !isDoc && (text.match(PART) ?? []).length > 2;
}

/**
 * The ways in which the model would have written a line of a `file`. Shown a bug, it copies it, so it is shown only
 * a `hint` and the code before the line. Wherever it then departs from the line, that is a guess; it is given
 * the line's own next word, and goes on.
 */
export async function* guessesAt(
  suspect: Line,
  file: readonly string[],
  { hint, temperature }: { hint: string; temperature: number },
  thread: Thread,
): AsyncGenerator<Line> {
  const { session, client } = thread.run;
  const { path, definition } = suspect.found;
  const commentSign = fenceOf(path) === "python" ? " # " : " // ";
  const indent = /^\s*/.exec(suspect.text)?.[0] ?? "";
  const written = suspect.text.split(commentSign)[0]?.trim() ?? "";
  const comment = suspect.text.slice(indent.length + written.length);
  if (!client.info.can_begin || session.masked(written) !== written) return;
  const before = session.masked(codeBefore(suspect, file));
  const content = `${hint}\n\nWrite ${definition.name}.`;
  const parts = [...written.matchAll(PART)].map(({ 0: part, index }) => ({ from: index, to: index + part.length }));
  for (let given = 0; ; ) {
    const reply = await thread.query([{ role: "user", content }], {
      // A model's token for a word takes in the space before it.
      begin: before + (given === 0 ? indent.slice(0, -1) : indent + written.slice(0, given)),
      stop: ["\n", commentSign],
      maxTokens: estimateTokens(written.slice(given)) + SPARE_TOKENS,
      temperature,
    });
    const guess = reply.split("\n")[before.split("\n").length - 1]?.trim() ?? "";
    if (guess === written) return;
    const departs = parts.find(({ to }) => to > given && guess.slice(0, to) !== written.slice(0, to));
    // It may be right in its first other word alone.
    const word = departs && guess.slice(departs.from).match(PART)?.[0];
    const swapped = word && written.slice(0, departs.from) + word + written.slice(departs.to);
    for (const code of [guess, swapped])
      if (code && !COMMENT.test(code)) yield { ...suspect, text: indent + code + comment };
    if (!departs) return;
    given = departs.to;
  }
}

/** The opening of a code block, as far as the line break before the suspect. */
function codeBefore({ found: { path, definition }, line }: Line, file: readonly string[]): string {
  let lines = file.slice(definition.commentLine - 1, line - 1);
  while (estimateTokens(lines.join("\n")) > MOST_CODE_TOKENS) lines = lines.slice(CUT_LINES);
  return [`\`\`\`${fenceOf(path)}`, ...lines, ""].join("\n");
}
