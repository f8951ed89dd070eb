import { withoutBom } from "../../../helpers/code/layout.js";
import { slipsIn } from "../../../helpers/code/slips.js";
import { fenced } from "../../../helpers/markdown.js";
import { count } from "../../../helpers/words.js";
import type { Workspace } from "../../../helpers/workspace.js";
import { testsIn } from "../../check/comparison.js";
import { describeFailure } from "../../check/feedback.js";
import type { Failing } from "../../find/coverage.js";
import type { Ranked } from "../../find/rank.js";
import type { Thread } from "../../history/thread.js";
import { FRESH_TEMPERATURE } from "../../model/temperatures.js";
import { workOf } from "../../outcome.js";
import type { Assignment, Piece } from "../assignment.js";
import { choose } from "../choose.js";
import { fenceOf } from "../languages.js";
import { guessesAt, isWorthGuessing } from "./guesses.js";
import { type Line, linesOf, suspectLinesOf } from "./lines.js";
import { Trials, withLine } from "./trials.js";

/** Fewer tests than this may well pass a change that is wrong. */
const LEAST_PASSING_TESTS = 20;
const MOST_SECONDS_FOR_SLIPS = 45;
const MOST_WORK_FOR_GUESSES = 1300;
const MOST_GUESSED_LINES = 50;
/** A slower check would not get through enough changes. */
const QUICK_CHECK_S = 10;
const MOST_DEFINITIONS = 5;
const MOST_RIVAL_SLIPS = 15;
const RIVAL_TEMPERATURES = [0, FRESH_TEMPERATURE, FRESH_TEMPERATURE];
const SHOWN_LINES = 8;
const FAILURE_TOKENS = 120;

type Guess = (line: Line, hint: string, temperature: number) => AsyncIterable<Line>;

/**
 * Looks for a change to one suspect line that makes every test pass: first among the usual slips, which cost no
 * tokens, and then among the model's own ways to write each line.
 */
export async function findSmallChange(
  suspects: readonly Ranked[],
  failing: Failing,
  task: Assignment,
  thread: Thread,
): Promise<Piece | undefined> {
  const { workspace } = task.workbench;
  const isJudged = testsIn(failing.check, "passed").length >= LEAST_PASSING_TESTS && failing.seconds <= QUICK_CHECK_S;
  if (!task.isSandboxed || !isJudged || suspects.length === 0) return undefined;
  const stage = (state: "started" | "done" | "failed", summary: string): void =>
    task.run.session.emit({ type: "stage", name: "small changes", state, summary });
  stage("started", "Trying one changed line at a time, on a copy");
  const trials = new Trials(failing, task.workbench, thread);
  const lines = suspects.slice(0, MOST_DEFINITIONS).map((found) => suspectLinesOf(found, workspace));
  const slips = (await Promise.all(lines.map((each) => slipsOf(each, workspace)))).flat().sort(byScore);
  const guess: Guess = (line, hint, temperature) =>
    guessesAt(line, linesOf(workspace.read(line.found.path)), { hint, temperature }, thread);
  const test = `This test must pass:\n${describeFailure(failing.check, FAILURE_TOKENS)}`;
  const first = await firstPassing(
    changesTo(lines.flat(), slips, (line) => guess(line, test, 0), thread),
    trials,
  );
  if (!first) {
    stage("failed", `None of ${count(trials.count, "change")} passed every test.`);
    return undefined;
  }
  const rivals: Line[] = [];
  for await (const rival of rivalsOf(first, lines.flat(), slips, guess))
    if (await trials.passes(rival)) rivals.push(rival);
  const chosen = rivals.length > 0 ? await likeliestOf(first, rivals, thread) : first;
  const { path, definition } = chosen.found;
  const why = rivals.length > 0 ? `${rivals.length + 1} pass every test, and the model chose` : "one passes every test";
  stage("done", `Of ${count(trials.count, "change")}, ${why}: ${chosen.text.trim()} (${path}:${chosen.line})`);
  const code = linesOf(withLine(workspace.read(path), chosen)).slice(definition.line - 1, definition.endLine);
  return { target: { kind: "definition", path, name: definition.name, others: [] }, code: code.join("\n") };
}

async function firstPassing(changes: AsyncIterable<Line>, trials: Trials): Promise<Line | undefined> {
  for await (const change of changes) if (await trials.passes(change)) return change;
  return undefined;
}

/** The slips for as long as time allows, and then the model's guesses for as long as work does. */
async function* changesTo(
  lines: Line[],
  slips: Line[],
  guess: (line: Line) => AsyncIterable<Line>,
  { run }: Thread,
): AsyncGenerator<Line> {
  const deadline = performance.now() + MOST_SECONDS_FOR_SLIPS * 1000;
  for (const slip of slips) if (performance.now() < deadline) yield slip;
  const mostWork = workOf(run.session.usage) + MOST_WORK_FOR_GUESSES;
  for (const line of lines.filter(isWorthGuessing).sort(byScore).slice(0, MOST_GUESSED_LINES))
    if (workOf(run.session.usage) < mostWork) yield* guess(line);
}

/** Where the tests leave a case out, a wrong change passes as well as the right one. So its line gets more tries. */
async function* rivalsOf(change: Line, lines: Line[], slips: Line[], guess: Guess): AsyncGenerator<Line> {
  const isOfLine = ({ found, line }: Line): boolean => found === change.found && line === change.line;
  yield* slips.filter(isOfLine).slice(0, MOST_RIVAL_SLIPS);
  const hint = `This is a part of it:\n${gapAt(change)}`;
  for (const line of lines.filter(isOfLine)) for (const heat of RIVAL_TEMPERATURES) yield* guess(line, hint, heat);
}

async function slipsOf(lines: readonly Line[], workspace: Workspace): Promise<Line[]> {
  const found = lines[0]?.found;
  if (!found) return [];
  const scores = new Map(lines.map(({ line, score }) => [line, score]));
  const slips = await slipsIn(found.path, withoutBom(workspace.read(found.path)), scores.keys());
  return slips.map(({ line, text, chance }) => ({ found, line, text, score: chance * (scores.get(line) ?? 0) }));
}

function likeliestOf(first: Line, rivals: readonly Line[], thread: Thread): Promise<Line> {
  const options = [first, ...rivals].map((each): [string, Line] => [each.text.trim(), each]);
  return choose(thread, `${gapAt(first)}\nWhich line makes sense in place of ???`, options);
}

/** The code around a line, without the line as it was, which the model would keep to. */
function gapAt({ found: { path, definition }, line }: Line): string {
  const at = line - definition.line;
  const lines = definition.text.split("\n").with(at, "???");
  return fenced(lines.slice(Math.max(0, at - SHOWN_LINES), at + SHOWN_LINES).join("\n"), fenceOf(path));
}

const byScore = (a: Line, b: Line): number => b.score - a.score;
