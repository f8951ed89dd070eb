import * as z from "zod";
import { messageOf } from "../../helpers/errors.js";
import { ScriptError } from "./errors.js";
import { signature, signatures } from "./sandbox/host-objects.js";
import type { ScriptFunction, TaskDefinition } from "./types.js";

const MOST_ISSUES = 4;

export type Verdict = { value: unknown } | { problem: string };

/** Holds a value to a schema. The problem names the first few places that fail, starting from `name`. */
export async function validate(schema: z.ZodType, value: unknown, name: string): Promise<Verdict> {
  let parsed: z.ZodSafeParseResult<unknown>;
  try {
    // Only zod's synchronous parser is compiled, which matters for large values.
    parsed = schema.safeParse(value);
  } catch (error) {
    if (!(error instanceof z.core.$ZodAsyncError)) throw error;
    parsed = await schema.safeParseAsync(value);
  }
  return parsed.success ? { value: parsed.data } : { problem: issuesOf(parsed.error, name) };
}

/** What becomes of a value that the model passed to `done`. */
export async function judgeResult(definition: TaskDefinition, raw: unknown, input: unknown): Promise<Verdict> {
  try {
    if (typeof (raw as PromiseLike<unknown> | undefined)?.then === "function") {
      return { problem: "a result cannot have a `then` method" };
    }
    const verdict = await validate(definition.output, raw, "value");
    if ("problem" in verdict) return verdict;
    const value = holdsFunction(raw) ? withProvenance(verdict.value, raw, new Set()) : verdict.value;
    const complaint = await definition.check?.(value, input);
    if (complaint === false) return { problem: "it failed the check" };
    return typeof complaint === "string" && complaint ? { problem: complaint } : { value };
  } catch (error) {
    if (error instanceof ScriptError && error.kind === "lost") throw error;
    return { problem: messageOf(error) };
  }
}

export function holdsFunction(root: unknown): boolean {
  const found = new Set([root]);
  for (const value of found) {
    if (typeof value === "function") return true;
    if (typeof value !== "object" || value === null || ArrayBuffer.isView(value)) continue;
    for (const item of value instanceof Map || value instanceof Set ? value : Object.values(value)) {
      if (typeof item === "object" || typeof item === "function") found.add(item);
    }
  }
  return false;
}

/** zod wraps each function to check its calls, which hides what the function carried. */
function withProvenance(parsed: unknown, raw: unknown, seen: Set<unknown>): unknown {
  if (parsed === raw || seen.has(parsed)) return parsed;
  if (typeof parsed === "function" && typeof raw === "function") return checked(parsed as never, raw as ScriptFunction);
  if (typeof parsed !== "object" || typeof raw !== "object" || !parsed || !raw) return parsed;
  seen.add(parsed);
  if (parsed instanceof Set && raw instanceof Set) {
    const originals = [...raw];
    return new Set([...parsed].map((item, index) => withProvenance(item, originals[index], seen)));
  }
  if (parsed instanceof Map && raw instanceof Map) {
    for (const [key, item] of parsed) parsed.set(key, withProvenance(item, raw.get(key), seen));
    return parsed;
  }
  const copy = Object.isFrozen(parsed) ? Object.assign(Array.isArray(parsed) ? [] : {}, parsed) : parsed;
  for (const [key, item] of Object.entries(parsed)) {
    if (Object.hasOwn(raw, key)) Reflect.set(copy, key, withProvenance(item, Reflect.get(raw, key), seen));
  }
  return copy === parsed ? parsed : Object.freeze(copy);
}

function checked(wrapper: (() => unknown) & Partial<z.core.$ZodFunction>, raw: ScriptFunction): ScriptFunction {
  const { items, rest } = (wrapper._zod?.def.input._zod.def ?? {}) as Partial<z.core.$ZodTupleDef>;
  const explain = (error: unknown): never => {
    if (!(error instanceof z.core.$ZodError)) throw error;
    const advice = "Check the arguments, or give the task a check that tries such a call.";
    throw new ScriptError("value", `A call does not fit the function's schema: ${issuesOf(error, "value")}. ${advice}`);
  };
  function callable(this: unknown, ...args: unknown[]): unknown {
    try {
      // `map` and its like pass more arguments than a function declares.
      const result: unknown = Reflect.apply(wrapper, this, items && !rest ? args.slice(0, items.length) : args);
      return result instanceof Promise ? result.catch(explain) : result;
    } catch (error) {
      return explain(error);
    }
  }
  signatures.set(callable, signature(raw));
  return Object.assign(callable, { source: raw.source, prompt: raw.prompt });
}

function issuesOf({ issues }: z.core.$ZodError, name: string): string {
  const shown = issues.slice(0, MOST_ISSUES).map(({ path, message }) => {
    const place = path.map((key) => (typeof key === "number" ? `[${key}]` : `.${String(key)}`)).join("");
    return `${name}${place}: ${message.replace(/^Invalid input: /, "")}`;
  });
  return shown.join("; ") + (issues.length > MOST_ISSUES ? `; and ${issues.length - MOST_ISSUES} more` : "");
}
