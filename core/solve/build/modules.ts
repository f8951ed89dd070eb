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
const FUNCTION = /^([a-z]\w*)\([\w, ]*\)(?= )/i;
const ROLE =
  "Split a program into small functions, one for each rule. Give a line for each. The last one takes the program's inputs and calls the others.";
const SHOT: [string, string] = [
  `A tool that prices a taxi ride from the km and the hour. A ride costs 3, plus 1.50 a km. From 22 to 6 o'clock it is half as much again. The price is shown as in "$31.50".`,
  `ride_cost(km) returns 3 plus 1.50 for each km
night_factor(hour) returns 1.5 if hour is from 22 to 6, otherwise 1
as_dollars(amount) returns the amount as text, as in "$31.50"
price(km, hour) returns as_dollars of ride_cost times night_factor`,
];

/** How a language has one function in a file, and takes it into another. */
interface Syntax {
  extension: string;
  keyword: string;
  opener: string;
  exporting(name: string): string;
  importing(name: string, isFromMain: boolean): string;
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
    importing: (name, isFromMain) => `const { ${name} } = require("./${isFromMain ? `${FOLDER}/` : ""}${name}.cjs");`,
  },
};

/** The file that a tool starts from. */
interface Main {
  path: string;
  frame: Frame;
  skill: Skill;
  /** Its examples. */
  notes: string;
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
    const lines = await functionsFor(`${clip(task.brief, BRIEF_TOKENS)}\n${main.notes}`.trim(), mostFiles, thread);
    if (lines.size < 2 || lines.size > mostFiles)
      return { state: "done", summary: `No plan of 2 to ${mostFiles} functions was given, so the tool is one file.` };
    const names = [...lines.keys()];
    const subtasks = [...lines].map(([id, line], index) => ({
      id,
      task: line,
      needs: names.slice(0, index),
      files: [id === names.at(-1) ? main.path : `${FOLDER}/${id}${syntax.extension}`],
    }));
    return { state: "done", summary: subtasks.map(({ files, task }) => `${files}: ${task}`).join("\n"), subtasks };
  });
  const newFiles = subtasks.map((subtask) => targetOf(subtask, subtasks, main, syntax));
  if (newFiles.length === 0) return undefined;
  return { turns: [newFiles, newFiles.slice(-1)], newFiles, isMending: false, related: [] };
}

/** A line about each, by its name. */
async function functionsFor(brief: string, most: number, thread: Thread): Promise<Map<string, string>> {
  const reply = await thread.query(
    [{ role: "system", content: ROLE }, ...asTurns([SHOT]), { role: "user", content: brief }],
    { maxTokens: LINE_TOKENS * most, temperature: 0, stop: ["\n\n"] },
  );
  const lines = reply.split("\n").map((line) => line.replace(/^[\s\d.*-]+|`/g, "").trim());
  return new Map(lines.flatMap((line) => (FUNCTION.test(line) ? [[line.slice(0, line.indexOf("(")), line]] : [])));
}

function targetOf(subtask: Subtask, all: readonly Subtask[], main: Main, syntax: Syntax): Target {
  const { id, task, needs, files } = subtask;
  const [path = ""] = files;
  const isMain = path === main.path;
  const usable = all.filter((each) => needs.includes(each.id) && (isMain || task.includes(each.id)));
  const written =
    usable.length > 0
      ? `These are written already, so call them:\n${usable.map((each) => each.task).join("\n")}\n\n`
      : "";
  const frame: Frame = {
    head: `${syntax.keyword} ${FUNCTION.exec(task)?.[0]}${syntax.opener}\n`,
    ask: `${written}Write only this function: ${task}`,
    stop: [`\n${syntax.keyword} `],
    isHelper: !isMain,
    complete: isMain ? main.frame.complete : async (code) => ({ code: code + syntax.exporting(id) }),
  };
  const own = needs.map((name) => [`(?<![.\\w])${name}\\(`, syntax.importing(name, isMain)]);
  return {
    kind: "file",
    path,
    frame,
    imports: { ...main.skill.imports, ...Object.fromEntries(own) },
    isFromSkill: true,
  };
}
