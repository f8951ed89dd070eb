import { syntaxError } from "../../../helpers/code/index.js";
import { codeBlocks, fenced } from "../../../helpers/markdown.js";
import type { Thread } from "../../history/thread.js";
import { commentsToAvoid, languageOf } from "../languages.js";
import type { Request } from "../request.js";
import { documented, type Purpose } from "./documented.js";

const SKETCH = "sketch.py";
const BEGIN = "```python\ndef";
const SKETCH_TOKENS = 300;

/**
 * A small model's faults in JavaScript are not those that it makes in Python. So this has the function written in
 * Python, and gives the request for its translation. It imports nothing, since a library's calls do not translate.
 * With a `purpose`, that is the sketch's docstring.
 */
export async function translationOf(
  request: Request,
  purpose: Purpose | undefined,
  thread: Thread,
  temperature: number,
): Promise<Request> {
  // Only the end differs from the other drafts' prompts, so the server has the rest in its cache.
  const content = `${request.prompt}\n\nFirst write it in plain Python, with no imports.`;
  const messages = thread.prompt.render([{ role: "user", content }]);
  const { begin, scaffold = "" } = purpose ? await documented(messages, BEGIN, purpose, thread) : { begin: BEGIN };
  const avoid = commentsToAvoid(SKETCH, content);
  const stop = ["\n```", "\nimport ", ...(languageOf(SKETCH)?.demonstration ?? [])];
  const reply = await thread.query(messages, { begin, stop, avoid, maxTokens: SKETCH_TOKENS, temperature });
  const sketch = codeBlocks(reply)[0]?.code.replace(scaffold, "").trim() ?? "";
  if (!sketch || (await syntaxError(SKETCH, sketch))) return request;
  return { ...request, prompt: `${fenced(sketch, "python")}\nTranslate this to JavaScript, as one function.` };
}
