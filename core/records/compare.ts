import { join } from "node:path";
import { readVersion } from "../../helpers/checkpoints/version.js";
import { statIfPresent } from "../../helpers/files.js";
import { isInside } from "../../helpers/paths.js";
import { withoutTimings } from "../calls.js";
import type { AgentEvent } from "../events.js";
import type { Step } from "./sessions.js";

/** A call or check that had another result in a replay than in the record. */
export interface Difference {
  step: number;
  what: string;
  recorded: string;
  replayed: string;
}

/** `moved` rewrites the recorded workspace's path as the replay's. */
export function compareSteps(recorded: Step[], replayed: Step[], moved: (text: string) => string): Difference[] {
  const results = (steps: Step[]): Map<string, { step: number; what: string; text: string }> => {
    const counts = new Map<string | undefined, number>();
    const entries = steps.flatMap(({ step, thread, calls, events }) =>
      [
        ...calls
          .filter(({ name }) => name !== "summarize_history")
          .map(({ name, result }) => ({ what: name, text: result?.output ?? "" })),
        ...events.flatMap((event) =>
          event.type === "check" ? { what: "check", text: event.result.passed ? "passed" : "failed" } : [],
        ),
      ].map((result) => {
        counts.set(thread, (counts.get(thread) ?? 0) + 1);
        return [`${thread} ${counts.get(thread)}`, { step, ...result }] as const;
      }),
    );
    return new Map(entries);
  };
  const now = results(replayed);
  const own = recorded.map((step) => ({ ...step, calls: step.calls.filter(({ byUser }) => !byUser) }));
  return [...results(own)].flatMap(([key, { step, what, text }]) => {
    const again = now.get(key)?.text ?? "(not reached)";
    return withoutTimings(moved(text)) === withoutTimings(again) ? [] : { step, what, recorded: text, replayed: again };
  });
}

/** Each task's files are compared as that task left them, since later ones and undos change them again. */
export function compareFiles(recorded: readonly AgentEvent[], replayed: readonly AgentEvent[], root: string): string[] {
  const ends = (events: readonly AgentEvent[]): (Record<string, string | null> | undefined)[] => {
    const found: (Record<string, string | null> | undefined)[] = [];
    for (const event of events) {
      if (event.type === "run_start") found.push(undefined);
      if (event.type === "run_end") found[found.length - 1] = event.hashes;
    }
    return found;
  };
  const onDisk = (path: string): string | null => {
    const stats = isInside(root, join(root, path)) ? statIfPresent(join(root, path)) : undefined;
    return stats ? readVersion(join(root, path), stats).hash : null;
  };
  const now = ends(replayed);
  const differing = ends(recorded).flatMap((then, run) =>
    Object.keys({ ...then, ...(then && now[run]) }).filter(
      (path) => then?.[path] !== (path in (now[run] ?? {}) ? now[run]?.[path] : onDisk(path)),
    ),
  );
  return [...new Set(differing)].sort();
}
