import { BriefsmithError } from "../../helpers/errors.js";

/**
 * `failed`: the model gave no acceptable result. `time`, `memory`, `stack`: its code passed a limit.
 * `thrown`: its code threw. `value`: a value cannot cross the sandbox's wall, or fails its schema.
 * `lost`: the sandbox had to be destroyed. `unsaved`: a state holds something that cannot be saved.
 */
export type ScriptErrorKind =
  "failed" | "cancelled" | "time" | "memory" | "stack" | "thrown" | "value" | "lost" | "unsaved";

/** A task, or code that a model wrote, did not give a result. */
export class ScriptError extends BriefsmithError {
  override readonly name = "ScriptError";
  readonly exitCode: number;
  /** The log folder of the task that ended with this error. */
  session: string | undefined;
  /** Where in the sandbox it was thrown. */
  trace = "";

  constructor(
    readonly kind: ScriptErrorKind,
    message: string,
  ) {
    super(message);
    this.exitCode = kind === "cancelled" ? 130 : 1;
  }
}
