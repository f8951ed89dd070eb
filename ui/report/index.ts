import { statSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { findSession, type LogOptions, readEvents, type SessionRef } from "../../core/records/read.js";
import { codeOf, messageOf, UsageError } from "../../helpers/errors.js";
import { writeAtomically } from "../../helpers/files.js";
import { AGGREGATE, PRIVATE, SESSION_ARRAY, SESSION_LINES } from "../../helpers/log/layout.js";
import { isInside, realPath } from "../../helpers/paths.js";
import { reportPage } from "./page.js";

const TOOL_FILE = /^\d{4,}_.*\.(input|output)\.json$/;

/** Writes a session as one HTML file that loads nothing from the network. Like the logs, it is private to the user. */
export function writeReport(options: LogOptions, session: SessionRef, output: string): void {
  const { markup } = reportPage(readEvents(findSession(options, session)));
  try {
    const path = realPath(resolve(output));
    if (isLogFile(path, options)) throw new Error("that is a file of the logs");
    if (statSync(path, { throwIfNoEntry: false })?.isFile() === false) throw new Error("it is not a regular file");
    writeAtomically(path, markup, PRIVATE.mode);
  } catch (error) {
    const cause = codeOf(error) === "ENOENT" ? "its folder does not exist" : (codeOf(error) ?? messageOf(error));
    throw new UsageError(`Cannot write the report to ${output}: ${cause}. Choose another --output.`);
  }
}

/** Goes by name, since the session may lie outside `log_dir`. */
function isLogFile(path: string, { log_dir }: LogOptions): boolean {
  const name = basename(path).toLowerCase();
  return (
    [AGGREGATE, SESSION_ARRAY, SESSION_LINES].includes(name) ||
    TOOL_FILE.test(name) ||
    isInside(realPath(resolve(join(log_dir, ".state"))), path)
  );
}
