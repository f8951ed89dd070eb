import type { LoggedEvent } from "../../core/events.js";

/** Events of one thread that complete each other: a request and its reply, or a call and all up to its result. */
export interface Group {
  /** Where its first event stands in the log. */
  start: number;
  events: LoggedEvent[];
  openCalls: number;
}

/** Sorts events into groups. A finished group never changes, so the page only ever appends. */
export class Groups {
  readonly open = new Map<string | undefined, Group>();

  /** Returns the groups that the event finishes. */
  add(event: LoggedEvent, start = 0): Group[] {
    const { type, thread } = event;
    if (type === "run_start" || type === "run_end") return [...this.flush(), { start, events: [event], openCalls: 0 }];
    const earlier = this.open.get(thread);
    const isAbandoned = earlier?.openCalls === 0 && (type === "request" || type === "tool_call");
    const group = earlier && !isAbandoned ? earlier : { start, events: [], openCalls: 0 };
    group.events.push(event);
    if (type === "tool_call") group.openCalls++;
    if (type === "tool_result") group.openCalls--;
    const waits = group.openCalls > 0 || (group.events[0]?.type === "request" && type !== "reply");
    if (waits) this.open.set(thread, group);
    else this.open.delete(thread);
    return [...(isAbandoned ? [earlier] : []), ...(waits ? [] : [group])];
  }

  /** Gives up waiting, and returns the groups as they stand. */
  flush(): Group[] {
    const groups = [...this.open.values()];
    this.open.clear();
    return groups;
  }
}
