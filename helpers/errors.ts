import { closest, distance } from "fastest-levenshtein";

/** An error whose message is written for the user: it names the cause and the fix. */
export abstract class BriefsmithError extends Error {
  abstract readonly exitCode: number;
}

/** Bad usage or settings. */
export class UsageError extends BriefsmithError {
  override readonly name = "UsageError";
  readonly exitCode = 2;
}

/** A model or server that cannot be used. */
export class ServerError extends BriefsmithError {
  override readonly name = "ServerError";
  readonly exitCode = 3;
}

/** A tool's refusal. The message goes to the model and says what to do next. */
export class ToolError extends Error {
  override readonly name = "ToolError";
}

/** Nothing, in place of a `ToolError`. */
export function unlessRefused<T>(act: () => T): T | undefined {
  try {
    return act();
  } catch (error) {
    if (error instanceof ToolError) return undefined;
    throw error;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function codeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

/** Names an unknown thing, with the nearest known one or else all of them. */
export function unknownName(kind: string, name: string, known: readonly string[]): string {
  const nearest = closest(name.toLowerCase(), known);
  const isNear = nearest && (distance(name.toLowerCase(), nearest) <= name.length / 2 || nearest.startsWith(name));
  return `Unknown ${kind} "${name}". ${isNear ? `Did you mean "${nearest}"?` : `Choose from: ${known.join(", ")}.`}`;
}
