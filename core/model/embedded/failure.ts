import { messageOf, ServerError } from "../../../helpers/errors.js";

/** The embedded model cannot be used: says why, and what else would work. */
export function unusable(what: string, cause: unknown): ServerError {
  // fetch says only "fetch failed", and keeps the reason one level down.
  const reason = cause instanceof Error && cause.cause ? messageOf(cause.cause) || cause.message : messageOf(cause);
  return new ServerError(
    `${what}: ${reason.replace(/\.$/, "")}.\n` +
      "You can also name a model server with --url (the base_url setting), or a local .gguf file with --model (model)." +
      (process.env.npm_lifecycle_event === "start" ? "\nFor example: npm start -- --url http://127.0.0.1:11434" : ""),
    { cause },
  );
}

/** A rejection handler that reports a failure as `unusable`, and an abort as an abort. */
export function failAs(what: string, signal: AbortSignal): (error: unknown) => never {
  return (error) => {
    signal.throwIfAborted();
    throw unusable(what, error);
  };
}
