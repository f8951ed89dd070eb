import { canParse, commentOf, type Definition, importsOf, outline } from "../../helpers/code/index.js";
import { unlessRefused } from "../../helpers/errors.js";
import { maskKeys } from "../../helpers/keys/mask.js";
import { fenced } from "../../helpers/markdown.js";
import { clip, estimateTokens } from "../../helpers/tokens.js";
import { commented, underHeading } from "../find/show.js";
import { type Found, ownName } from "../find/sources.js";
import type { Message } from "../history/message.js";
import { asTurns } from "../history/turns.js";
import type { CommentMark } from "../model/comment-marks.js";
import { namedFiles, showFiles } from "../project/attachment.js";
import { instructionsFor } from "../project/nested-instructions.js";
import { type Assignment, frameOf, type Target } from "./assignment.js";
import type { Opening } from "./build/documented.js";
import { commentsToAvoid, fenceOf, languageOf } from "./languages.js";
import { openingOf, stubOf } from "./opening.js";

/** Reading costs a quarter of writing, but a small model also loses its way in a long prompt. */
const MOST_CODE_TOKENS = 700;
const MOST_FILE_REST_TOKENS = 300;
const COMMENT_TOKENS = 100;
const MOST_RELATED_TOKENS = 500;
const FILE_TOKENS = 1000;
/** A longer function has lost its way, and another draft costs less than its end. */
const FUNCTION_TOKENS = 450;
const EARLIER_BRIEF_TOKENS = 100;
/** The extension alone does not keep a small model from `require`. */
const MODULE_OPENING = "// An ES module: it uses import, and no require.\n\n";
export const ASK_FOR_SECTION = "Write only the section that has to be added or changed, whole.";

/** What the model is asked for one target. */
export interface Request extends Opening {
  prompt: string;
  /** A like request and its answer, which go before it. */
  example?: Message[];
  stop: string[];
  avoid?: CommentMark[];
  maxTokens: number;
  /** The reply completes the one function that it is begun with. */
  isStub?: boolean;
}

export interface Briefing {
  /** The one failure that the model is shown. */
  failure: string;
  /** The model sees the specification, and not the code that is there. */
  hidesCode: boolean;
  /** Code of its own that is to be corrected, in place of what the file holds. */
  draft?: string;
  /** Earlier drafts have run past their length, so the code may really be long. */
  wasCutOff: boolean;
  /** The reply can be begun for it, and it does not think first. */
  seesBeginning: boolean;
  related: readonly string[];
  /** More for it to go by, such as examples. */
  notes: string;
  /** The prompt's share of the window. */
  room: number;
}

/** The parts that stay the same from draft to draft come first, so that the server finds them in its cache. */
export async function requestFor(target: Target, given: Briefing, task: Assignment): Promise<Request> {
  const { path } = target;
  const instructions = instructionsFor([path], task.workbench.workspace, task.run.client.window);
  const briefing = { ...given, room: given.room - estimateTokens(instructions) };
  const text = unlessRefused(() => task.workbench.workspace.read(path))?.replace(/^\uFEFF|\r(?=\n)/g, "") ?? "";
  const definitions = await outline(path, text);
  const definition = definitions.findLast(({ name }) => target.kind === "definition" && name === target.name);
  const others = target.kind === "definition" ? target.others : [];
  const {
    parts,
    brief = task.brief,
    isFunctions,
    ...rest
  } = definition
    ? await forDefinition({ path, definition }, others, text, definitions, briefing)
    : target.kind === "file"
      ? await forFile(target, briefing, task)
      : await forEdit(target, text, definitions, briefing, task.brief);
  const earlier = task.earlierBrief && `The project so far: ${clip(task.earlierBrief, EARLIER_BRIEF_TOKENS)}`;
  const prompt = [instructions, earlier, brief, briefing.notes, ...parts].filter(Boolean).join("\n\n");
  return { ...rest, prompt, ...(isFunctions && { avoid: commentsToAvoid(frameOf(target)?.path ?? path, prompt) }) };
}

interface Parts extends Omit<Request, "prompt"> {
  parts: (string | false | undefined)[];
  /** In place of the task's. */
  brief?: string;
  /** The program has begun the code, and only bodies are left to write. */
  isFunctions?: boolean;
}

async function forFile(
  target: Extract<Target, { kind: "file" }>,
  briefing: Briefing,
  { workbench, brief }: Assignment,
): Promise<Parts> {
  const { frame } = target;
  const path = frame?.path ?? target.path;
  const { failure, related, room } = briefing;
  const others = namedFiles(
    related.filter((each) => each !== target.path && !frame?.ask),
    [],
    workbench,
  );
  const shown = await showFiles(others, workbench, Math.min(MOST_RELATED_TOKENS, room - estimateTokens(failure)));
  const { afterword, demonstration } = languageOf(path) ?? {};
  // A Markdown file holds fences of its own.
  const fence = languageOf(path)?.name === "Markdown" ? "````" : "```";
  const afresh = frame?.ask ?? `Write ${others.length > 0 ? "only " : ""}${path}.`;
  const stub = frame ? undefined : stubOf(path, brief);
  // A module that starts with its function has no room for an import, which a crash may want.
  const lacksName = briefing.draft !== undefined && /ReferenceError|is not defined/.test(failure);
  const opening = frame ? undefined : lacksName ? stub : openingOf(path, brief);
  const isFunctions = Boolean(frame?.ask ?? opening);
  return {
    // The reply begins with it, and once is enough to read it.
    brief: stub && briefing.seesBeginning ? brief.replace(/^ *```[\s\S]*```\s*/m, "").trim() : brief,
    isFunctions,
    isStub: stub !== undefined,
    // Shown its own code, a small model copies it with the fault, and a new draft costs no more.
    parts: [...shown, failure && `An earlier try went wrong:\n${failure}`, afresh],
    example:
      frame?.example && asTurns([[`${frame.example.brief}\n\n${afresh}`, fenced(frame.example.code, fenceOf(path))]]),
    begin: `${fence}${fenceOf(path)}\n${frame?.head ?? maskKeys(opening ?? (path.endsWith(".mjs") ? MODULE_OPENING : ""))}`,
    stop: [
      `\n${fence}`,
      ...((target.isFromSkill && afterword) || []),
      ...((frame?.ask ?? stub) ? (demonstration ?? []) : []),
      ...(frame?.stop ?? []),
    ],
    maxTokens: (opening || frame?.isFunction) && !briefing.wasCutOff ? FUNCTION_TOKENS : FILE_TOKENS,
  };
}

async function forDefinition(
  found: Found,
  others: readonly Found[],
  text: string,
  all: readonly Definition[],
  { failure, hidesCode, draft, room }: Briefing,
): Promise<Parts> {
  const { path, definition } = found;
  const { name, signature, doc } = definition;
  const code = commented(definition, COMMENT_TOKENS, draft);
  const specification = commentOf(definition)
    ? commented(definition, COMMENT_TOKENS * 2, signature)
    : `${signature}${doc.replace(/^(?=.)/gm, "    ")}`;
  const ask =
    hidesCode && signature
      ? [fenced(specification.trim(), fenceOf(path)), `Write ${name} afresh.`]
      : [underHeading(found, code), failure && `This test fails:\n${failure}`, `Correct the bug in ${name}.`];
  const left = Math.min(MOST_CODE_TOKENS, room - estimateTokens(code + failure));
  return {
    parts: [
      ...(await surroundingsOf(found, others, text, all, left)),
      ...ask.slice(0, -1),
      `${ask.at(-1)} Give only it, with no docstring or comments.`,
    ],
    begin: `\`\`\`${fenceOf(path)}\n${maskKeys(signature)}`,
    isFunctions: true,
    stop: ["\n```", ...(languageOf(path)?.demonstration ?? [])],
    maxTokens: 200 + estimateTokens(definition.text) * 2,
  };
}

/** The other suspects that fit whole, and then the rest of a short file, or what the definition uses of a long one. */
async function surroundingsOf(
  { path, definition }: Found,
  others: readonly Found[],
  text: string,
  all: readonly Definition[],
  maxTokens: number,
): Promise<string[]> {
  const { commentLine, endLine, uses } = definition;
  const rest = text
    .split("\n")
    .toSpliced(commentLine - 1, endLine - commentLine + 1)
    .join("\n")
    .trim();
  const isShort = estimateTokens(rest) <= Math.min(maxTokens, MOST_FILE_REST_TOKENS);
  let left = maxTokens - (isShort ? estimateTokens(rest) : 0);
  const parts: string[] = [];
  const shown = new Set([definition.name]);
  for (const other of others.filter((each) => !isShort || each.path !== path)) {
    const part = underHeading(other, other.definition.text);
    if (estimateTokens(part) > left) continue;
    left -= estimateTokens(part);
    parts.push(part);
    if (other.path === path) shown.add(other.definition.name);
  }
  const used = all.filter((each) => !shown.has(each.name) && uses.includes(ownName({ path, definition: each })));
  const around = isShort ? rest : await excerptOf(path, text, used, Math.min(left, MOST_FILE_REST_TOKENS));
  return around ? [...parts, labelled(path, around)] : parts;
}

async function forEdit(
  target: Target,
  text: string,
  all: readonly Definition[],
  { failure, hidesCode, draft, room }: Briefing,
  brief: string,
): Promise<Parts> {
  const { path } = target;
  const isParsed = canParse(path);
  const left = Math.min(MOST_CODE_TOKENS, room - estimateTokens(`${draft}${failure}`));
  const wanted = (target.kind === "edit" ? target.shown : []).flatMap(
    (name) => all.find((each) => each.name === name) ?? [],
  );
  const shown =
    !isParsed || estimateTokens(text) <= left ? text : await excerptOf(path, text, [...wanted, ...all], left);
  const fence = languageOf(path)?.name === "Markdown" || /^ *```/m.test(text) ? "````" : "```";
  // Asked for all of a page, a small model copies it. Every other draft is still asked so, for a change elsewhere.
  const isBySection = languageOf(path)?.name === "HTML" && text.includes("</section>") && !hidesCode;
  const ask = isParsed
    ? `Write only the definitions of ${path} that have to change or be added, each one whole.`
    : `Write all of ${path}, with that change made.`;
  return {
    parts: [
      labelled(path, shown),
      draft && `Your change:\n${fenced(draft, fenceOf(path))}`,
      failure && `This test fails:\n${failure}`,
      isBySection ? `${brief}\n\n${ASK_FOR_SECTION}` : ask,
    ],
    begin: `${fence}${fenceOf(path)}\n`,
    stop: [`\n${fence}`],
    maxTokens: 400 + estimateTokens(shown) * 1.2,
  };
}

/** A long file's imports and the definitions that matter: whole while there is room, and then only their signatures. */
async function excerptOf(
  path: string,
  text: string,
  wanted: readonly Definition[],
  maxTokens: number,
): Promise<string> {
  const imports = [...new Set((await importsOf(path, text)).map((each) => each.text))].join("\n");
  const head = clip(imports, maxTokens / 4);
  let left = maxTokens - estimateTokens(head);
  const kept: { definition: Definition; shown: string }[] = [];
  for (const definition of new Set(wanted)) {
    const { line, endLine, signature } = definition;
    const overlaps = kept.some(
      ({ definition: other, shown }) => shown === other.text && other.line <= endLine && line <= other.endLine,
    );
    const shown = [definition.text, signature.trimEnd()].find((form) => form && estimateTokens(form) + 2 <= left);
    if (overlaps || !shown) continue;
    left -= estimateTokens(shown) + 2;
    kept.push({ definition, shown });
  }
  const parts = kept.sort((a, b) => a.definition.line - b.definition.line).map(({ shown }) => shown);
  return [head, ...parts].filter(Boolean).join("\n\n");
}

function labelled(path: string, code: string): string {
  return `${path}:\n${fenced(code, fenceOf(path))}`;
}
