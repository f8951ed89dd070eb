import { packageVersion } from "../../core/home.js";
import { NoSandboxError } from "../../core/project/permissions.js";
import { BriefsmithError, codeOf, messageOf } from "../../helpers/errors.js";
import { paint, visible } from "../terminal/style.js";
import { flagsHelp, type Invocation, parseCommandLine } from "./flags.js";

const USAGE = `Briefsmith turns a brief into a checked project, on a local model.

  briefsmith "BRIEF"          build a new project, or work in --workspace`;

const EXITS =
  "Exit codes: 0 verified or unverified, 1 failed, 2 bad usage or settings, 3 no usable model, 130 cancelled.";

/** Runs a command line, and turns its result or error into the exit code. */
export async function main(command: (invocation: Invocation) => Promise<number>): Promise<void> {
  // A reader that has seen enough, such as head, is no reason to abandon a task.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => undefined);
  try {
    const invocation = parseCommandLine(process.argv.slice(2));
    if (invocation.flags.help) console.log(`${USAGE}\n\n${flagsHelp()}\n\n${EXITS}`);
    else if (invocation.flags.version) console.log(packageVersion());
    else process.exitCode = await command(invocation);
  } catch (error) {
    process.exitCode = reportError(error);
  }
}

/** Prints an error as one message, and returns its exit code. Only a fault in Briefsmith itself gets a stack. */
export function reportError(error: unknown): number {
  const isSystems = /^E[A-Z]+$/.test(codeOf(error) ?? "");
  const fix = "Or run at a terminal to be asked before each command, or pass --sandbox off to run them unconfined.";
  const known = error instanceof NoSandboxError ? new NoSandboxError(error.problem, fix) : error;
  const text =
    known instanceof BriefsmithError || isSystems ? messageOf(known) : ((known as Error).stack ?? String(known));
  console.error(`${paint(process.stderr).red("error:")} ${visible(text)}`);
  return known instanceof BriefsmithError ? known.exitCode : isSystems ? 2 : 1;
}
