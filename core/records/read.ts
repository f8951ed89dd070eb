import { existsSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { UsageError } from "../../helpers/errors.js";
import { wholeLines } from "../../helpers/files.js";
import { LOG_FORMAT, SESSION_LINES, sessionFolders } from "../../helpers/log/layout.js";
import type { LoggedEvent } from "../events.js";
import { packageRoot } from "../home.js";
import type { RequestBody } from "../model/model.js";
import { applyDelta } from "../request-delta.js";

/** An index, a folder, `last` (not counting child agents), or `sample` for the recording that ships with Briefsmith. */
export type SessionRef = string | number;

/** Where to look for sessions. An `LLMConfig` will do. */
export interface LogOptions {
  log_dir: string;
}

export class NewerFormatError extends UsageError {}

/** The folder of a session. */
export function findSession({ log_dir }: LogOptions, session: SessionRef): string {
  const ref = String(session);
  if (ref === "sample") return join(packageRoot(), "examples/recording");
  const folders = sessionFolders(log_dir);
  const known =
    ref === "last"
      ? folders.findLast(({ path }) => !parentOf(path))
      : folders.find(({ index, name }) => String(index) === ref || name === ref);
  const folder = known?.path ?? resolve(/^session\.log\.jsonl?$/.test(basename(ref)) ? dirname(ref) : ref);
  if (statSync(folder, { throwIfNoEntry: false })?.isDirectory() && existsSync(join(folder, SESSION_LINES)))
    return folder;
  const there =
    folders.length > 0
      ? `The latest there is ${folders.at(-1)?.index}; "briefsmith logs" lists them.`
      : "There are none yet.";
  throw new UsageError(`No session "${ref}" in ${log_dir}. ${there}`);
}

/** The name of the session that started this one, if it is a child agent's. */
export function parentOf(folder: string): string | undefined {
  const file = join(folder, SESSION_LINES);
  const [first] = existsSync(file) ? wholeLines(file, 0, 1024) : [];
  const event = first && parseEvent(first.text);
  return event?.type === "session_start" ? event.parent : undefined;
}

/** A session's events, one at a time, up to the last whole one. */
export function* readEvents(folder: string, chunkBytes?: number): Generator<LoggedEvent> {
  const file = join(folder, SESSION_LINES);
  let line = 0;
  let damagedAt = 0;
  for (const { text } of wholeLines(file, 0, chunkBytes)) {
    line++;
    if (!text.trim()) continue;
    // A crash can tear only the last line. Damage before that would silently hide the rest.
    if (damagedAt) throw new UsageError(`${file}, line ${damagedAt}: this is not an event. Repair or remove the line.`);
    const event = parseEvent(text);
    if (event?.type === "session_start" && event.format > LOG_FORMAT) {
      throw new NewerFormatError(
        `${folder} has log format ${event.format}, from a newer Briefsmith. Upgrade to read it.`,
      );
    }
    if (event) yield event;
    else damagedAt = line;
  }
}

export function parseEvent(line: string): LoggedEvent | undefined {
  try {
    const event = JSON.parse(line.trim()) as LoggedEvent;
    return typeof event.type === "string" ? event : undefined;
  } catch {
    return undefined;
  }
}

/** Exactly what the model was sent for a step. If the step took several attempts, the last. */
export function readRequest(options: LogOptions, session: SessionRef, step: number): RequestBody {
  const latest = new Map<string | undefined, RequestBody>();
  let found: RequestBody | undefined;
  for (const event of readEvents(findSession(options, session))) {
    if (event.type !== "request" || event.purpose !== "step") continue;
    const body = applyDelta(latest.get(event.thread), event.delta);
    latest.set(event.thread, body);
    if (event.step === step) found = body;
  }
  if (!found) throw new UsageError(`Session ${session} has no step ${step}. readSession lists those that it has.`);
  return found;
}
