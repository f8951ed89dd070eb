import { isDeepStrictEqual } from "node:util";
import type { RequestBody } from "./model/model.js";

/** A request as a change to the one before it, which keeps the log linear. */
export interface RequestDelta {
  /** How many of the earlier messages stay. */
  keep: number;
  append: object[];
  /** The other fields that changed. */
  set: Record<string, unknown>;
  unset?: string[];
}

export function deltaBetween(previous: RequestBody | undefined, { messages, ...fields }: RequestBody): RequestDelta {
  const differsAt = messages.findIndex((message, index) => !isDeepStrictEqual(message, previous?.messages[index]));
  const keep = differsAt < 0 ? messages.length : differsAt;
  const changed = Object.entries(fields).filter(([name, value]) => !isDeepStrictEqual(value, previous?.[name]));
  const unset = Object.keys(previous ?? {}).filter((name) => name !== "messages" && !(name in fields));
  return { keep, append: messages.slice(keep), set: Object.fromEntries(changed), ...(unset.length > 0 && { unset }) };
}

export function applyDelta(
  previous: RequestBody | undefined,
  { keep, append, set, unset = [] }: RequestDelta,
): RequestBody {
  const body: RequestBody = {
    ...previous,
    ...set,
    messages: [...(previous?.messages.slice(0, keep) ?? []), ...append],
  };
  for (const name of unset) delete body[name];
  return body;
}
