import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { UsageError } from "../../helpers/errors.js";
import { CoderAgent } from "../agent.js";
import { type LLMConfig, withSettings } from "../config.js";
import type { RunOptions } from "../conversation.js";
import type { AgentEvent, EventOf, LoggedEvent } from "../events.js";
import type { ModelInfo, Reply } from "../model/model.js";
import { ReplayedModel } from "../model/replayed.js";
import type { Outcome } from "../outcome.js";
import { isEmptyFolder } from "../project/folder.js";
import type { Consent } from "../project/permissions.js";
import type { SettingsInput } from "../settings.js";
import { compareFiles, compareSteps, type Difference } from "./compare.js";
import { findSession, readEvents, type SessionRef } from "./read.js";
import { stepsOf } from "./sessions.js";

const TASK_SETTINGS =
  /^(skills|check|nogo|strategy|keep_last_messages|thinking|tool_format|review_rounds|(max|plan)_\w+)$/;

export interface ReplayResult {
  /** Of the last task, as replayed. */
  outcome: Outcome;
  differences: Difference[];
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
    throw new UsageError(
      `Session ${session} holds no model's work in a workspace, so there is nothing to replay. "briefsmith logs" lists the others.`,
    );
  requireStart(first, config.workspace);
  const recordedRoot = first.workspace;
  const player = new Player(model.info, options);
  let settings = taskSettings(first, config);
  const agent = new CoderAgent(withSettings(config, settings), { ...options, model: player.model });
  const moved = (text: string): string => text.replaceAll(recordedRoot, agent.workspace.root);
  await agent.open(first.brief);

  let outcome: Outcome | undefined;
  for (const [start, ...rest] of splitAtActions(recorded)) {
    if (options.signal?.aborted && outcome) break;
    if (start.type === "undo") agent.undo();
    if (start.type === "tool_call") await agent.runTool(start.name, start.input as object, options);
    if (start.type !== "run_start") continue;
    player.model.load(withChildren(rest, dirname(folder)), (reply) => relocate(reply, moved));
    const run = player.follow(rest);
    const earlier = settings;
    settings = taskSettings(start, config);
    outcome = await (start.resumed || (outcome && !isDeepStrictEqual(settings, earlier))
      ? agent.resume(agent.session, { ...run, ...settings, brief: start.resumed ? undefined : start.brief })
      : agent.followUp(start.brief, run));
  }
  const { heard } = player;
  if (!outcome) throw new UsageError(`Session ${session} holds no task. "briefsmith logs" lists the others.`);
  return {
    outcome,
    differences: compareSteps(stepsOf(recorded), stepsOf(heard as LoggedEvent[]), moved),
    files_differing: compareFiles(recorded, heard, agent.workspace.root),
  };
}

/** Listens to a replay, and cancels each run at the point where its record stops. */
class Player {
  readonly model: ReplayedModel;
  readonly heard: AgentEvent[] = [];
  private stop = new AbortController();
  private toolsRunning = 0;

  constructor(
    info: ModelInfo,
    private readonly options: RunOptions,
  ) {
    this.model = new ReplayedModel(info, async () => {
      // The record stops here for one context. Others that run beside it may have more.
      for (let seen = -1; seen !== this.heard.length || this.toolsRunning > 0; await sleep(20))
        seen = this.heard.length;
      this.stop.abort();
    });
  }

  /** The options for the next run, given its recorded events. */
  follow(recorded: readonly LoggedEvent[]): RunOptions {
    const { signal, onEvent } = this.options;
    const ranToItsEnd = recorded.some((event) => event.type === "run_end" && event.outcome.status !== "cancelled");
    let callsLeft = ranToItsEnd ? Infinity : recorded.filter(isModelsCall).length;
    this.stop = new AbortController();
    return {
      signal: AbortSignal.any([this.stop.signal, ...(signal ? [signal] : [])]),
      onEvent: (event) => {
        this.heard.push(event);
        onEvent?.(event);
        if (isModelsCall(event)) callsLeft--;
        if (event.type !== "tool_call" && event.type !== "tool_result") return;
        // A child agent that has run out of record is waiting for us.
        if (event.name !== "delegate") this.toolsRunning += event.type === "tool_call" ? 1 : -1;
        if (event.type === "tool_result" && callsLeft <= 0 && this.model.isSpent) this.stop.abort();
      },
    };
  }
}

/** The log chooses the task. What commands may do is the user's choice alone. */
function taskSettings({ settings }: EventOf<"run_start">, { protect }: LLMConfig): SettingsInput {
  return {
    ...Object.fromEntries(Object.entries(settings).filter(([name]) => TASK_SETTINGS.test(name))),
    protect: [...protect, ...settings.protect],
    // Subtasks that run at once reach the step cap in no fixed order, so there the record alone says where to stop.
    max_steps: settings.strategy === "plan" ? Number.MAX_SAFE_INTEGER : settings.max_steps,
  };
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
