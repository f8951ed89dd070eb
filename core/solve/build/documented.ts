import { clip } from "../../../helpers/tokens.js";
import type { Thread } from "../../history/thread.js";
import type { ChatMessage } from "../../model/model.js";
import { resultsIn } from "./notes.js";

const SIGNATURE_TOKENS = 60;
const BRIEF_TOKENS = 200;

/** What a function is to do. */
export interface Purpose {
  brief: string;
  notes: string;
}

export interface Opening {
  /** How the reply is begun for the model. */
  begin: string;
  /** The part of `begin` that is only there for the model, and is taken out of its code. */
  scaffold?: string;
}

/**
 * Has the model name its function, and begins the reply again with the brief and its examples as that function's
 * documentation. A small model follows those better than a request, and goes wrong in other ways than without them.
 */
export async function documented(
  messages: ChatMessage[],
  begin: string,
  { brief, notes }: Purpose,
  thread: Thread,
): Promise<Opening> {
  if (!thread.run.client.info.can_begin) return { begin };
  const isPython = begin.startsWith("```python");
  const opener = isPython ? ":\n" : "{\n";
  // An import that it writes first sets a small model's course, so here it gets none.
  const start = isPython && begin.endsWith("\n") ? `${begin}def` : begin;
  const reply = await thread.replyTo(messages, {
    begin: start,
    stop: [opener],
    maxTokens: SIGNATURE_TOKENS,
    temperature: 0,
  });
  const [, before = "", signature, name] = /^(.*\n)((?:def|function) (\w+)\([^\n]*)$/s.exec(reply.content) ?? [];
  if (!signature || reply.finish === "length") return { begin };
  const purpose = clip(brief, BRIEF_TOKENS)
    .replace(/`|"""|\*\//g, "'")
    .replace(/\s+/g, " ");
  const results = resultsIn(notes);
  if (isPython) {
    const examples = results.map(([values, result]) => `    >>> ${name}${values}\n    ${result}\n`);
    const scaffold = `    """${purpose}\n\n${examples.join("")}    """\n`;
    return { begin: before + signature + opener + scaffold, scaffold };
  }
  const examples = results.map(([values, result]) => ` * @example ${name}${values} // => ${result}\n`);
  const scaffold = `/**\n * ${purpose}\n${examples.join("")} */\n`;
  return { begin: before + scaffold + signature + opener, scaffold };
}
