import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { prepareFolder, readIfPresent, readRange, wholeLines, writeAtomically } from "../files.js";
import { isAlive } from "../lock.js";
import {
  AGGREGATE,
  EMPTY_ARRAY,
  type Entry,
  PRIVATE,
  SESSION_ARRAY,
  SESSION_LINES,
  statePath,
  toolFile,
  withLogLock,
} from "./layout.js";

const CLOSING = "\n]\n";
const BATCH_CHARACTERS = 1 << 16;

/** Says that a session's events from `offset` on are not in the arrays yet, and who will put them there. */
export interface OpenMarker {
  owner: string;
  offset: number;
}

/** An append, written down before it starts. Doing it again gives the same bytes, so a crash only delays it. */
interface Append {
  session: string;
  offset: number;
  /** Where each array's last element ends. */
  ends: [aggregate: number, session: number];
}

/** Creates the log folder, and mends what crashed runs left in it. */
export function prepareLogs(logDir: string): void {
  prepareFolder(join(logDir, "sessions"), "Choose another with --log-dir, or log_dir.", 0o700);
  const isInOrder =
    existsSync(join(logDir, AGGREGATE)) &&
    !existsSync(statePath(logDir, "appending")) &&
    abandoned(logDir).length === 0;
  if (!isInOrder) withLogLock(logDir, () => mend(logDir));
}

/** Needs the log lock. */
export function mend(logDir: string): void {
  finishAppend(logDir);
  if (!existsSync(join(logDir, AGGREGATE))) writeAtomically(join(logDir, AGGREGATE), EMPTY_ARRAY, PRIVATE.mode);
  for (const [session, { offset }] of abandoned(logDir)) {
    const folder = join(logDir, "sessions", session);
    if (existsSync(folder)) {
      mendSession(folder, offset);
      publish(logDir, session, offset);
    } else rmSync(join(statePath(logDir, "open"), session));
  }
}

/** Adds a session's events from `offset` on to both arrays, without reading either. Needs the log lock. */
export function publish(logDir: string, session: string, offset: number): void {
  finishAppend(logDir);
  const [aggregate, own] = arraysOf(logDir, session);
  const append: Append = { session, offset, ends: [endOfElements(aggregate), endOfElements(own)] };
  writeAtomically(statePath(logDir, "appending"), JSON.stringify(append), PRIVATE.mode);
  finishAppend(logDir);
}

function arraysOf(logDir: string, session: string): [string, string] {
  return [join(logDir, AGGREGATE), join(logDir, "sessions", session, SESSION_ARRAY)];
}

function finishAppend(logDir: string): void {
  const journal = statePath(logDir, "appending");
  if (!existsSync(journal)) return;
  const { session, offset, ends } = JSON.parse(readFileSync(journal, "utf8")) as Append;
  const lines = join(logDir, "sessions", session, SESSION_LINES);
  rmSync(join(statePath(logDir, "open"), session), { force: true });
  const arrays = arraysOf(logDir, session)
    .map((path, index) => ({ path, end: ends[index] ?? 1 }))
    .filter(({ path }) => existsSync(path));
  for (const { path, end } of arrays) truncateSync(path, end);
  let batch = "";
  const flush = (ending: string): void => {
    for (const array of arrays) {
      appendFileSync(array.path, (array.end === 1 ? batch.slice(1) : batch) + ending);
      array.end += batch.length;
    }
    batch = "";
  };
  for (const { text } of existsSync(lines) ? wholeLines(lines, offset) : []) {
    batch += `,${JSON.stringify([JSON.parse(text)], null, 2).slice(1, -2)}`;
    if (batch.length > BATCH_CHARACTERS) flush("");
  }
  flush(CLOSING);
  rmSync(journal);
}

/** An array that was deleted is begun anew. One that no longer ends as an array is set aside first. */
function endOfElements(path: string): number {
  const size = statSync(path, { throwIfNoEntry: false })?.size ?? 0;
  const from = Math.max(0, size - 64);
  const ending = size ? /(?<=[[}])\s*\]\s*$/.exec(readRange(path, from, 64).toString("latin1")) : null;
  if (ending) return from + ending.index;
  if (size) renameSync(path, `${path}.damaged-${Date.now()}`);
  writeAtomically(path, EMPTY_ARRAY, PRIVATE.mode);
  return 1;
}

/** Drops a torn last line, and writes the tool files again, since the last of them may be torn too. */
function mendSession(folder: string, offset: number): void {
  const lines = join(folder, SESSION_LINES);
  mkdirSync(join(folder, "tools"), { recursive: true, mode: 0o700 });
  appendFileSync(lines, "", PRIVATE);
  let whole = offset;
  for (const { text, end } of wholeLines(lines, offset)) {
    const file = toolFile(JSON.parse(text) as Entry);
    if (file) writeFileSync(join(folder, file.name), file.text, PRIVATE);
    whole = end;
  }
  if (whole < statSync(lines).size) truncateSync(lines, whole);
}

function abandoned(logDir: string): [session: string, marker: OpenMarker][] {
  const open = statePath(logDir, "open");
  return (existsSync(open) ? readdirSync(open) : []).flatMap((session) => {
    const text = session.startsWith("session_") ? readIfPresent(join(open, session)) : undefined;
    const marker = text === undefined ? undefined : (JSON.parse(text) as OpenMarker);
    return marker && !isAlive(marker.owner, join(open, session)) ? [[session, marker]] : [];
  });
}
