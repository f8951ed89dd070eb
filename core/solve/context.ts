import { canParse } from "../../helpers/code/index.js";
import { estimateTokens } from "../../helpers/tokens.js";
import { firstFailure } from "../check/feedback.js";
import { isTest } from "../check/test-files.js";
import type { Intent } from "../events.js";
import type { Failing } from "../find/coverage.js";
import { type Ranked, rankDefinitions } from "../find/rank.js";
import { placeOf } from "../find/show.js";
import { Sources } from "../find/sources.js";
import { filesMatching } from "../find/text.js";
import type { Thread } from "../history/thread.js";
import type { CheckResult } from "../outcome.js";
import { filesNamedIn, namedFiles } from "../project/attachment.js";
import type { Agenda, Assignment, Target } from "./assignment.js";
import { isCode, languageOf } from "./languages.js";
import { findSmallChange } from "./small/index.js";

const MOST_SUSPECTS = 3;
const MOST_SHOWN = 4;
/** A change to more files than this is for the tool loop. */
const MOST_FILES = 4;
/** A definition is shown and then written again, so a longer one would not fit the window. */
const DEFINITION_SHARE = 1 / 3;

/** Where a change may be made. */
interface Scope {
  files: string[];
  /** Those that may be changed, and those of them that the brief names. */
  changeable: string[];
  named: string[];
}

/**
 * Finds the code that a change to an existing project is about. Gives nothing if it cannot be told. `failing` is the
 * check that the task is to mend, if it has been settled that there is one.
 */
export async function findTargets(
  task: Assignment,
  intent: Intent,
  thread: Thread,
  failing?: Failing,
): Promise<Agenda | undefined> {
  const { brief, workbench } = task;
  const files = await task.list();
  const named = filesNamedIn(brief, files, workbench);
  const isMending = failing !== undefined;
  const isAboutTests = !isMending && intent.files.length === 0 && named.length > 0 && named.every(isTest);
  const isChangeable = (path: string): boolean =>
    isTest(path) === isAboutTests && !workbench.workspace.policy.isReadOnly(path);
  const scope = { files, named: named.filter(isChangeable), changeable: files.filter(isChangeable) };
  // A missing document may as well be the data that the code is to read or write.
  const created = intent.files.filter((path) => isCode(path) || !named.some(isCode));
  if (created.length + scope.named.length > MOST_FILES) return undefined;

  if (created.length > 0) {
    // Whether the files that exist are to change too, or only to be used, the facts do not tell.
    if (scope.named.length > 0 && !created.every(isTest)) return undefined;
    const newFiles = created.map((path): Target => ({ kind: "file", path }));
    const failingTest = namedFiles([(failing && firstFailure(failing.check)?.file) ?? ""], files, workbench);
    return { turns: newFiles.map((target) => [target]), newFiles, isMending, related: [...named, ...failingTest] };
  }

  const { turns, suspects } = await turnsIn(scope, task, thread, failing);
  const smallChange = failing && turns.length > 0 ? await findSmallChange(suspects, failing, task, thread) : undefined;
  const turnsFor =
    failing &&
    (async (check: CheckResult): Promise<Target[][]> => {
      const { turns: next } = await turnsIn(scope, task, thread, { ...failing, check });
      return next.flat().some(({ kind }) => kind === "definition") ? next : turns;
    });
  return turns.length > 0 ? { turns, turnsFor, smallChange, newFiles: [], isMending, related: [] } : undefined;
}

/** Each suspect of a failure alone, and then the file as a whole. Several named files are first changed together. */
async function turnsIn(
  { files, changeable, named }: Scope,
  task: Assignment,
  thread: Thread,
  failing?: Failing,
): Promise<{ turns: Target[][]; suspects: Ranked[] }> {
  const { brief, workbench, run } = task;
  const scope = named.length > 0 ? named : changeable;
  const sources = new Sources(workbench.workspace, files);
  // A follow-up goes to the file that was written last, whatever its words.
  const mayAsk = task.earlierFiles.length === 0;
  const found = await rankDefinitions({ words: brief, mayAsk, failing, sources, scope, workbench, thread });
  const fits = ({ definition }: Ranked): boolean =>
    estimateTokens(definition.text) <= run.client.window * DEFINITION_SHARE;
  const all = found.filter(({ isSuspect }) => isSuspect);
  const suspects = all.filter(fits).slice(0, MOST_SUSPECTS);
  const paths = named.length > 0 ? named : await likeliestFile(suspects, found, changeable, sources, task);
  const edits = paths.flatMap((path) => editOf(path, found, sources, task) ?? []);
  if (edits.length === 0 || edits.length < paths.length) return { turns: [], suspects: all };
  if (suspects.length === 0) return { turns: [edits], suspects: all };
  const summary = suspects.map((each) => `${each.definition.name} (${placeOf(each)})`).join(", ");
  run.session.emit({ type: "stage", name: "suspects", state: "done", summary });
  const alone = suspects.map((each): Target[] => {
    const others = suspects.filter((other) => other !== each);
    return [{ kind: "definition", path: each.path, name: each.definition.name, others }];
  });
  const [only = "", ...more] = scope.filter(canParse);
  const isAllThereIs = more.length === 0 && (await sources.definitions(only)).length === 1;
  return { turns: edits.length > 1 ? [edits, ...alone] : isAllThereIs ? alone : [...alone, edits], suspects: all };
}

/** With no file named: a suspect's, the one that the model wrote last, the only one with code, or the best match. */
async function likeliestFile(
  suspects: Ranked[],
  found: Ranked[],
  changeable: string[],
  sources: Sources,
  task: Assignment,
): Promise<string[]> {
  const lastWritten = changeable.filter((path) => task.earlierFiles.includes(path) && languageOf(path));
  const lastCode = lastWritten.filter(isCode);
  if (suspects.length === 0 && lastCode.length === 0 && lastWritten.length > 1) {
    // They have no definitions to rank, as with the pages of a site.
    const [match] = await filesMatching(task.brief, lastWritten, sources, task.run.signal);
    return [match ?? lastWritten.find((path) => path === "index.html") ?? lastWritten[0] ?? ""];
  }
  const lists = [lastCode, lastWritten, changeable.filter(isCode)];
  const path = suspects[0]?.path ?? lists.find((paths) => paths.length === 1)?.[0] ?? found[0]?.path;
  return path ? [path] : [];
}

/** A file that cannot be parsed has to be written again whole, so it must be short. */
function editOf(path: string, found: readonly Ranked[], sources: Sources, task: Assignment): Target | undefined {
  const text = sources.text(path);
  if (text === undefined || (!canParse(path) && estimateTokens(text) > task.run.client.window / 3)) return undefined;
  const names = found.filter((each) => each.path === path).map(({ definition }) => definition.name);
  return { kind: "edit", path, shown: [...new Set(names)].slice(0, MOST_SHOWN) };
}
