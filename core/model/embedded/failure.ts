import { messageOf, ServerError } from "../../../helpers/errors.js";

const OTHER_MODEL = "Try another model, such as a local .gguf file, with --model (the model setting).";

/** The embedded model cannot be used: says why, and what else would work. */
export function unusable(what: string, cause: unknown, remedy = OTHER_MODEL): ServerError {
  // fetch says only "fetch failed", and keeps the reason one level down.
  const reason = cause instanceof Error && cause.cause ? messageOf(cause.cause) || cause.message : messageOf(cause);
  const example =
    process.env.npm_lifecycle_event === "start" ? "For example: npm start -- --url http://127.0.0.1:11434" : "";
  const lines = [
    `${what}: ${reason.replace(/\.$/, "")}.`,
    remedy,
    "You can use a model server instead, with --url (the base_url setting).",
    example,
  ];
  return new ServerError(lines.filter(Boolean).join("\n"), { cause });
}

/** A rejection handler that reports a failure as `unusable`, and an abort as an abort. */
export function failAs(what: string, signal: AbortSignal, remedy?: string): (error: unknown) => never {
  return (error) => {
    signal.throwIfAborted();
    throw unusable(what, error, remedy);
  };
}
