import { syntaxError } from "../../helpers/code/index.js";
import { codeBlocks } from "../../helpers/markdown.js";
import { callAsProgram } from "../calls.js";
import type { Thread } from "../history/thread.js";
import type { ReplyOptions } from "../model/client.js";
import { type Assignment, frameOf, type Piece, type Target } from "./assignment.js";
import { documented } from "./build/documented.js";
import { translationOf } from "./build/sketch.js";
import { withFixes } from "./fixes.js";
import { languageOf } from "./languages.js";
import { afterwordIn } from "./opening.js";
import { type Briefing, type Request, requestFor } from "./request.js";

/** Any hotter, and few drafts of a new program's function even run. */
const HOTTEST_ENTRY = 0.6;
export const CUT_OFF = "The reply ran on, and was cut off.";

/** Asks for one target, in a context of its own, after so many `earlier` drafts. */
export async function draftOf(
  target: Target,
  briefing: Briefing,
  task: Assignment,
  thread: Thread,
  { temperature: wanted, think, earlier }: { temperature: number; think: boolean; earlier: number },
): Promise<Piece> {
  const frame = frameOf(target);
  const temperature = frame?.ask ? Math.min(wanted, HOTTEST_ENTRY) : wanted;
  const { brief, firstTemperature } = task;
  // Drafts that are asked for alike go wrong alike, however hot. So a function's drafts take turns at several ways.
  const sketches = maySketch(target);
  const turn = sketches ? Math.floor(earlier / 2) : earlier;
  const purpose = frame?.isFunction && turn % 2 === 0 ? { brief, notes: briefing.notes } : undefined;
  if (sketches && earlier % 2 === 1) {
    const request = await requestFor(target, { ...briefing, failure: "", draft: undefined }, task);
    const translation = await translationOf(request, purpose, thread, earlier === 1 ? firstTemperature : temperature);
    return askFor(target, translation, thread, { temperature: firstTemperature, think });
  }
  const request = await requestFor(target, briefing, task);
  const messages = thread.prompt.render([{ role: "user", content: request.prompt }]);
  const opening = purpose && (await documented(messages, request.begin, purpose, thread));
  return askFor(target, { ...request, ...opening }, thread, { temperature, think });
}

/** Only a new tool's function in JavaScript is first written in Python. */
function maySketch(target: Target): boolean {
  const frame = frameOf(target);
  return Boolean(frame?.isFunction) && languageOf(frame?.path ?? target.path)?.name === "JavaScript";
}

/** Sends a request, and reads the code out of the reply. */
export async function askFor(target: Target, request: Request, thread: Thread, options: ReplyOptions): Promise<Piece> {
  const { prompt, example = [], scaffold = "", maxTokens, isStub, ...shape } = request;
  const { length: begun } = request.begin;
  const afterword = (text: string): number | undefined =>
    isStub && text.startsWith(request.begin) ? afterwordIn(text.slice(begun)) : undefined;
  // What follows the block is only explanation.
  const isEnough = (text: string): boolean =>
    afterword(text) !== undefined ||
    (/```\s*\n$/.test(text) && !text.includes("<think>") && codeBlocks(text).some(({ isClosed }) => isClosed));
  thread.run.steps.left--;
  for (const message of example) thread.emit({ type: "message", message });
  thread.emit({ type: "message", message: { role: "user", content: prompt } });
  const { content, finish } = await thread.next({ ...shape, maxTokens: Math.ceil(maxTokens), isEnough, ...options });
  thread.emit({ type: "message", message: { role: "assistant", content } });
  if (finish === "length") return { target, code: "", fault: CUT_OFF };
  const [{ code = "" } = {}] = codeBlocks(content.slice(0, begun + (afterword(content) ?? Infinity)));
  const own = code.replace(request.begin.slice(request.begin.indexOf("\n") + 1), "");
  return own.trim()
    ? { target, code: code.replace(scaffold, "") }
    : { target, code: "", fault: "The reply held no code." };
}

/** Writes a piece through the one edit path. It comes back with a fault if that is refused. */
export async function apply(piece: Piece, { workbench, verifier }: Assignment, thread: Thread): Promise<Piece> {
  const { target } = piece;
  const { path } = target;
  const write = (input: object): ReturnType<typeof callAsProgram> =>
    callAsProgram(workbench, thread, "write_code", { path, ...input });
  if (target.kind !== "file") {
    const { ok, output } = await write({
      code: piece.code,
      ...(target.kind === "definition" && { target: target.name }),
      ...(verifier.mustMend && { mends: true }),
    });
    return ok ? piece : { ...piece, fault: output, isBroken: /^Syntax error/.test(output) };
  }
  const { code, others = {}, fault } = (await target.frame?.complete(piece.code)) ?? { code: piece.code };
  const error = await syntaxError(path, code);
  if (error || fault) return { ...piece, fault: error ? `Syntax error: ${error}` : fault, isBroken: true };
  for (const [each, text] of Object.entries({ [path]: code, ...others })) {
    const { ok, output } = await write({ path: each, code: withFixes(each, text, target.imports), whole: true });
    if (!ok && each === path) return { ...piece, fault: output };
  }
  return piece;
}
