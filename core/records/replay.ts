import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { statIfPresent } from "../../helpers/checkpoints/scan.js";
import { readVersion } from "../../helpers/checkpoints/version.js";
import { UsageError } from "../../helpers/errors.js";
import { isInside } from "../../helpers/paths.js";
import { CoderAgent } from "../agent.js";
import { withoutTimings } from "../calls.js";
import { type LLMConfig, withSettings } from "../config.js";
import type { RunOptions } from "../conversation.js";
import type { AgentEvent, EventOf, LoggedEvent } from "../events.js";
import type { Reply } from "../model/model.js";
import { ReplayedModel } from "../model/replayed.js";
import type { Outcome } from "../outcome.js";
import { isEmptyFolder } from "../project/folder.js";
import type { Consent } from "../project/permissions.js";
import { findSession, readEvents, type SessionRef } from "./read.js";
import { type Step, stepsOf } from "./sessions.js";

const TASK_SETTINGS =
  /^(skills|check|nogo|strategy|keep_last_messages|thinking|tool_format|review_rounds|(max|plan)_\w+)$/;

export interface ReplayResult {
  /** Of the last task, as replayed. */
  outcome: Outcome;
  /** Each step that had another result than in the record. */
  differences: { step: number; what: string; recorded: string; replayed: string }[];
  /** The files that did not come out as recorded. */
  files_differing: string[];
}

/** Runs a session's recorded replies through the real loop and tools, in `config.workspace` or a new folder. */
export async function replaySession(
  config: LLMConfig,
  session: SessionRef,
  options: RunOptions & Consent = {},
): Promise<ReplayResult> {
  const folder = findSession(config, session);
  const recorded = [...readEvents(folder)];
  const first = recorded.find((event) => event.type === "run_start");
  const model = recorded.find((event) => event.type === "model");
  if (!first?.workspace || !model)
    throw new UsageError(`Session ${session} holds no model's work in a workspace, so there is nothing to replay.`);
  requireStart(first, config.workspace);
  const recordedRoot = first.workspace;
  // The log chooses the task. What commands may do is the user's choice alone.
  const recordedTask = Object.entries(first.settings).filter(([name]) => TASK_SETTINGS.test(name));
  const task = { ...Object.fromEntries(recordedTask), max_steps: stepsFor(first) };
  const { protect } = first.settings;
  const heard: AgentEvent[] = [];
  let running = 0;
  let stop = new AbortController();
  const replayed = new ReplayedModel(model.info, async () => {
    // The record stops here for one context. Others that run beside it may have more.
    for (let seen = -1; seen !== heard.length || running > 0; await sleep(20)) seen = heard.length;
    stop.abort();
  });
  const agent = new CoderAgent(withSettings(config, { ...task, protect: [...config.protect, ...protect] }), {
    ...options,
    model: replayed,
  });
  const moved = (text: string): string => text.replaceAll(recordedRoot, agent.workspace.root);
  await agent.open(first.brief);

  let outcome: Outcome | undefined;
  for (const [start, ...rest] of splitAtActions(recorded)) {
    if (options.signal?.aborted && outcome) break;
    if (start.type === "undo") agent.undo();
    if (start.type === "tool_call") await agent.runTool(start.name, start.input as object, options);
    if (start.type !== "run_start") continue;
    stop = new AbortController();
    replayed.load(withChildren(rest, dirname(folder)), (reply) => relocate(reply, moved));
    const end = rest.find((event) => event.type === "run_end");
    const ranOn = rest.some((event) => event.type === "stage" && event.child);
    let callsLeft = ranOn || (end && end.outcome.status !== "cancelled") ? Infinity : rest.filter(isModelsCall).length;
    const onEvent = (event: AgentEvent): void => {
      heard.push(event);
      options.onEvent?.(event);
      if (isModelsCall(event)) callsLeft--;
      if (event.type.startsWith("tool_") && "name" in event && event.name !== "delegate")
        running += event.type === "tool_call" ? 1 : -1;
      if (event.type === "tool_result" && callsLeft <= 0 && replayed.isSpent) stop.abort();
    };
    const run = { onEvent, signal: AbortSignal.any([stop.signal, ...(options.signal ? [options.signal] : [])]) };
    const most = { max_steps: stepsFor(start) };
    outcome = await (start.resumed
      ? agent.resume(agent.session, { ...run, ...most })
      : agent.followUp(start.brief, run));
  }
  if (!outcome) throw new UsageError(`Session ${session} holds no task.`);
  return {
    outcome,
    differences: compareSteps(stepsOf(recorded), stepsOf(heard as LoggedEvent[]), moved),
    files_differing: compareFiles(recorded, heard, agent.workspace.root),
  };
}

/** Subtasks that run at once reach the step cap in no fixed order, so there the record alone says where to stop. */
function stepsFor({ settings }: EventOf<"run_start">): number {
  return settings.strategy === "plan" ? Number.MAX_SAFE_INTEGER : settings.max_steps;
}

function requireStart({ task, workspace }: EventOf<"run_start">, folder: string | undefined): void {
  const isEmpty = !folder || !existsSync(folder) || isEmptyFolder(folder);
  if (task?.is_new && !isEmpty)
    throw new UsageError(`That session began in an empty folder, and ${folder} is not empty. Name a new one.`);
  if (!task?.is_new && isEmpty) {
    throw new UsageError(
      `That session changed existing files. Pass --workspace with a copy of ${workspace} as it was before.`,
    );
  }
}

/** The events of child agents stand in their own sessions. They are given threads named after the child's folder. */
function* withChildren(events: Iterable<LoggedEvent>, sessions: string, prefix = ""): Generator<LoggedEvent> {
  for (const event of events) {
    yield prefix ? { ...event, thread: prefix + (event.thread ?? "") } : event;
    if (event.type !== "stage" || !event.child) continue;
    const folder = join(sessions, basename(event.child));
    if (!existsSync(folder) || prefix.length > 100)
      throw new UsageError(`The log of the child agent ${folder} is missing. Put it beside its parent's.`);
    yield* withChildren(readEvents(folder), sessions, `${prefix}${event.name}/`);
  }
}

const isModelsCall = (event: AgentEvent): boolean => event.type === "tool_call" && /^c\d+$/.test(event.id);

/** Each group starts with something that the user did: a task, a tool call of their own, or an undo. */
function splitAtActions(events: readonly LoggedEvent[]): [LoggedEvent, ...LoggedEvent[]][] {
  const groups: [LoggedEvent, ...LoggedEvent[]][] = [];
  for (const event of events) {
    if (event.type === "run_start" || event.type === "undo" || (event.type === "tool_call" && event.id === "user"))
      groups.push([event]);
    else groups.at(-1)?.push(event);
  }
  return groups;
}

function relocate(reply: Reply, moved: (text: string) => string): Reply {
  return {
    ...reply,
    content: moved(reply.content),
    calls: reply.calls.map((call) => ({ ...call, arguments: moved(call.arguments) })),
  };
}

function compareSteps(
  recorded: Step[],
  replayed: Step[],
  moved: (text: string) => string,
): ReplayResult["differences"] {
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
function compareFiles(recorded: readonly AgentEvent[], replayed: readonly AgentEvent[], root: string): string[] {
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
