import { clip } from "../../../helpers/tokens.js";
import type { Skill } from "../../context-loader.js";
import type { Subtask } from "../../events.js";
import type { Thread } from "../../history/thread.js";
import { asTurns } from "../../history/turns.js";
import { stage } from "../../stage.js";
import type { Agenda, Assignment, Frame, Target } from "../assignment.js";
import { languageOf } from "../languages.js";

/** In a folder, no module can hide one of the language's own. */
const FOLDER = "parts";
const BRIEF_TOKENS = 400;
const LINE_TOKENS = 45;
/** A rule, and the function that is to hold it. */
const LINE = /^\d+\. (.+) => (([a-z]\w*)\([\w, ]*\))/gim;
const ROLE = "Copy each separate rule that a program follows, and name a function for that rule alone.";
const SHOTS: [string, string][] = [
  [
    "A tool that prices a taxi ride from the km and the hour. A ride costs 1.50 a km. From 22 to 6 o'clock there is a night charge of 4. Booking costs 2. 10 and 23 gives 21.",
    `1. A ride costs 1.50 a km => distance_cost(km)
2. From 22 to 6 o'clock there is a night charge of 4 => night_charge(hour)
3. Booking costs 2 => booking_fee()`,
  ],
  [
    "A tool that rates a hand of cards: 4 for each ace, and 1 off if it has no heart. AS KD gives 3.",
    `1. 4 for each ace => ace_points(cards)
2. 1 off if it has no heart => heart_points(cards)`,
  ],
];

/** How a language has one function in a file, and takes it into another. */
interface Syntax {
  extension: string;
  keyword: string;
  opener: string;
  exporting(name: string): string;
  importing(name: string): string;
}

const SYNTAXES: Record<string, Syntax> = {
  Python: {
    extension: ".py",
    keyword: "def",
    opener: ":",
    exporting: () => "",
    importing: (name) => `from ${FOLDER}.${name} import ${name}`,
  },
  JavaScript: {
    extension: ".cjs",
    keyword: "function",
    opener: " {",
    exporting: (name) => `\nmodule.exports = { ${name} };\n`,
    importing: (name) => `const { ${name} } = require("./${FOLDER}/${name}.cjs");`,
  },
};

/** The file that a tool starts from. */
interface Main {
  path: string;
  frame: Frame;
  skill: Skill;
}

/**
 * Has the model split a tool into functions, each for a file and a context of its own. The program joins them, since a
 * small model gets imports wrong. Gives nothing if there is no more than one.
 */
export async function planModules(
  main: Main,
  mostFiles: number,
  task: Assignment,
  thread: Thread,
): Promise<Agenda | undefined> {
  const syntax = SYNTAXES[languageOf(main.path)?.name ?? ""];
  if (!syntax) return undefined;
  const { subtasks = [] } = await stage(task.run, "plan", "Planning", async () => {
    const lines = [...(await functionsFor(task.brief, mostFiles - 1, thread))];
    if (lines.length < 2 || lines.length >= mostFiles)
      return { state: "done", summary: `No plan of 3 to ${mostFiles} files was given, so the tool is one file.` };
    const subtasks = [
      ...lines.map(([id, line]) => ({ id, task: line, needs: [], files: [`${FOLDER}/${id}${syntax.extension}`] })),
      { id: "main", task: "calls them", needs: lines.map(([id]) => id), files: [main.path] },
    ];
    return { state: "done", summary: subtasks.map(({ files, task }) => `${files}: ${task}`).join("\n"), subtasks };
  });
  const parts = subtasks.slice(0, -1);
  if (parts.length === 0) return undefined;
  const newFiles = [...parts.map((part) => partOf(part, main, syntax)), mainOf(parts, main, syntax)];
  return { turns: [newFiles.slice(-1), newFiles], newFiles, isMending: false, related: [] };
}

/** A line about each, by its name. */
async function functionsFor(brief: string, most: number, thread: Thread): Promise<Map<string, string>> {
  const reply = await thread.query(
    [{ role: "system", content: ROLE }, ...asTurns(SHOTS), { role: "user", content: clip(brief, BRIEF_TOKENS) }],
    { begin: "1.", stop: ["\n\n"], maxTokens: LINE_TOKENS * most, temperature: 0 },
  );
  const lines = [...reply.matchAll(LINE)];
  return new Map(lines.map(([, rule, signature, name = ""]) => [name, `${signature} returns this: ${rule}`]));
}

function partOf({ id, task, files: [path = ""] }: Subtask, { skill }: Main, syntax: Syntax): Target {
  const frame: Frame = {
    head: `${syntax.keyword} ${task.slice(0, task.indexOf(")") + 1)}${syntax.opener}\n`,
    ask: `Write only this function: ${task}`,
    stop: [`\n${syntax.keyword} `],
    isHelper: true,
    complete: async (code) => ({ code: code + syntax.exporting(id) }),
  };
  return { kind: "file", path, frame, imports: skill.imports, isFromSkill: true };
}

function mainOf(parts: readonly Subtask[], { path, frame: whole, skill }: Main, syntax: Syntax): Target {
  const imports = Object.fromEntries(parts.map(({ id }) => [`\\b${id}\\(`, syntax.importing(id)]));
  const frame: Frame = {
    head: `${Object.values(imports).join("\n")}\n\n${syntax.keyword}`,
    ask: `These functions are written already:\n${parts.map(({ task }) => task).join("\n")}\n\n${whole.ask} It calls those.`,
    complete: whole.complete,
  };
  return { kind: "file", path, frame, imports: { ...skill.imports, ...imports }, isFromSkill: true };
}
