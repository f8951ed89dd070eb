import { syntaxError } from "../../../helpers/code/index.js";
import { codeBlocks, fenced } from "../../../helpers/markdown.js";
import type { Thread } from "../../history/thread.js";
import type { ChatMessage } from "../../model/model.js";
import { languageOf } from "../languages.js";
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
  const messages: ChatMessage[] = [
    { role: "system", content: "You are a programmer. Write complete code in plain Python, with no comments." },
    { role: "user", content: `${request.prompt} Use no imports.` },
  ];
  const { begin, scaffold = "" } = purpose ? await documented(messages, BEGIN, purpose, thread) : { begin: BEGIN };
  const stop = ["\n```", ...(languageOf(SKETCH)?.demonstration ?? [])];
  const reply = await thread.query(messages, { begin, stop, maxTokens: SKETCH_TOKENS, temperature });
  const sketch = codeBlocks(reply)[0]?.code.replace(scaffold, "").trim() ?? "";
  if (!sketch || (await syntaxError(SKETCH, sketch))) return request;
  const shape = request.begin.includes("export ") ? ", and export each function" : ", as one function";
  return { ...request, prompt: `${fenced(sketch, "python")}\nTranslate this to JavaScript${shape}.` };
}
