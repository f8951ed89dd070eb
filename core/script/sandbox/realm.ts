import { AsyncLocalStorage } from "node:async_hooks";
import { types } from "node:util";
import { messageOf } from "../../../helpers/errors.js";
import { ScriptError } from "../errors.js";
import type { ScriptLimits } from "../types.js";
import { createCodec } from "./codec.js";
import { Engine, type Source, tooDeep } from "./engine.js";
import { type Answer, startGuest } from "./guest.js";
import { GuestFunctions } from "./guest-functions.js";
import { HostObjects } from "./host-objects.js";
import { createRenderer } from "./render.js";
import { createSnapshots } from "./snapshot.js";
import { createVariables } from "./variables.js";

const MOST_OPEN_CALLS = 10_000;
/** Loaders that keep function names, as tsx does, put calls of `__name` in the text. */
const GUEST = `(send) => { "use strict"; const __name = (value) => value;
  return (${startGuest})(send, [${[createCodec, createRenderer, createVariables, createSnapshots].join()}]); }`;

/** A step of a task, as seen by the code that it runs and by the host functions which that calls. */
export interface Step {
  /** Aborted once the step is over. */
  signal: AbortSignal;
  print(text: string): void;
}

export const currentStep = new AsyncLocalStorage<Step | undefined>();

/** One request to the sandbox, from its start until it has an answer and the host calls that it made have ended. */
interface Activity {
  ticket: number;
  limits: ScriptLimits;
  spentMs: number;
  step: Step | undefined;
  calls: Set<number>;
  answer?: Answer;
  end?(error?: unknown): void;
}

/** A sandbox, and the host's end of the bridge to it. */
export class Realm {
  /** By a function's source, a local variable that it closes over. */
  readonly captures = new Map<string, string>();
  private engine!: Engine;
  private readonly objects = new HostObjects();
  private readonly functions = new GuestFunctions((id, self, args, limits) =>
    this.request("call", [id, self, args], limits),
  );
  private readonly activities = new Map<number, Activity>();
  private abandoned: number[] = [];
  private current: Activity | undefined;
  private count = 0;
  private readonly codec = createCodec({
    guard: (value) => this.objects.guard(value),
    pack: (value, holder) => this.functions.pack(value) ?? this.objects.pack(value, holder),
    unpack: (tag, body): unknown =>
      tag === "yours"
        ? this.objects.get(body[0]).value
        : this.functions.unpack(body, this.current?.limits ?? this.limits),
  });

  static async create(limits: ScriptLimits): Promise<Realm> {
    const realm = new Realm(limits);
    realm.engine = await Engine.start(limits.memoryMb, GUEST, (text) => realm.receive(text));
    return realm;
  }

  private constructor(private readonly limits: ScriptLimits) {}

  get isLost(): boolean {
    return this.engine.lost !== undefined;
  }

  nextId(): number {
    return ++this.count;
  }

  noteCaptures(captures: Map<string, string>): void {
    for (const [source, name] of captures) this.captures.set(source, name);
  }

  /** Has the sandbox do one of its operations. The result is a promise only if the sandbox's own is. */
  request(operation: string, args: unknown[] = [], limits = this.limits, program?: Source): unknown {
    const within = currentStep.getStore();
    const step = within?.signal.aborted ? undefined : within;
    const activity: Activity = { ticket: this.nextId(), limits, spentMs: 0, step, calls: new Set() };
    this.activities.set(activity.ticket, activity);
    try {
      this.tidy();
      const answer = this.send(activity, operation, args, program);
      if (answer[0] === "wait") return this.outcomeOf(activity);
      this.drop(activity);
      return resultOf(answer);
    } catch (error) {
      this.drop(activity);
      throw error;
    } finally {
      this.review();
    }
  }

  private send(activity: Activity, operation: string, args: unknown[], program?: Source): Answer {
    const outer = this.current;
    const text = crossing(() => this.codec.encode([operation, activity.ticket, args]));
    const time = { left: activity.limits.timeMs - activity.spentMs, most: activity.limits.timeMs };
    const started = performance.now();
    this.current = activity;
    try {
      return this.engine.send(text, time, (answer) => crossing(() => this.codec.decode(answer) as Answer), program);
    } finally {
      this.current = outer;
      activity.spentMs += performance.now() - started;
    }
  }

  private outcomeOf(activity: Activity): Promise<unknown> {
    const { limits, step } = activity;
    return new Promise<void>((resolve, reject) => {
      const cancel = (): void => activity.end?.(new ScriptError("cancelled", "The code was cancelled."));
      const message = `The code was still waiting after ${limits.waitMs} ms (limits.waitMs). Do less at once.`;
      const timer = setTimeout(() => activity.end?.(new ScriptError("time", message)), limits.waitMs);
      step?.signal.addEventListener("abort", cancel);
      activity.end = (error) => {
        clearTimeout(timer);
        step?.signal.removeEventListener("abort", cancel);
        this.drop(activity);
        if (error) reject(error);
        else resolve();
      };
      if (step?.signal.aborted) cancel();
    }).then(() => resultOf(activity.answer as Answer));
  }

  /** Ends the activities that are complete, and those that nothing can complete any more. */
  private review(): void {
    if (this.engine.isRunning) return;
    const all = [...this.activities.values()];
    const isIdle = all.every(({ calls }) => calls.size === 0);
    for (const { answer, calls, end } of all) {
      if (this.engine.lost) end?.(this.engine.lost);
      else if (answer && (calls.size === 0 || answer[0] === "error")) end?.();
      else if (isIdle) end?.(new ScriptError("thrown", "The code awaits a promise that nothing will ever settle."));
    }
  }

  private drop(activity: Activity): void {
    this.activities.delete(activity.ticket);
    this.abandoned.push(...activity.calls);
    activity.calls.clear();
  }

  /** Tells the sandbox what the host no longer holds. */
  private tidy(): void {
    if (this.engine.isRunning) return;
    const [functions, calls] = [this.functions.released(), this.abandoned];
    if (functions.length + calls.length === 0) return;
    this.abandoned = [];
    this.request("release", [functions, calls]);
  }

  private receive(text: string): string {
    const activity = this.current as Activity;
    try {
      const [operation, ...args] = this.codec.decode(text) as unknown[];
      if (operation !== "release" && this.engine.mustStop) throw new Error("The code has passed a limit.");
      if (activity.calls.size >= MOST_OPEN_CALLS && operation !== "answer") {
        throw new Error(`${MOST_OPEN_CALLS} calls are under way. Await some before you make more.`);
      }
      const value = currentStep.run(activity.step, () => this.serve(operation, args, activity));
      return this.codec.encode(types.isPromise(value) ? ["wait", this.follow(value, activity)] : ["value", value]);
    } catch (error) {
      return this.codec.encode(["error", messageOf(error)]);
    }
  }

  private serve(operation: unknown, [subject, detail, args]: unknown[], activity: Activity): unknown {
    const { objects } = this;
    if (operation === "call") return objects.call(subject, listOf(detail));
    if (operation === "field") return objects.member(subject, "fields", detail);
    if (operation === "method") {
      const method = objects.member(subject, "methods", detail) as () => unknown;
      objects.guard(method);
      return Reflect.apply(method, objects.get(subject).value, listOf(args));
    }
    if (operation === "print" && typeof subject === "string") activity.step?.print(subject);
    if (operation === "release") objects.release(subject);
    const asker = operation === "answer" && this.activities.get(subject as number);
    if (asker) asker.answer = listOf(detail) as Answer;
    return undefined;
  }

  private follow(promise: Promise<unknown>, activity: Activity): number {
    const id = this.nextId();
    activity.calls.add(id);
    const deliver = (answer: Answer): void => {
      try {
        this.send(activity, "settle", [id, answer]);
      } catch (error) {
        if (error instanceof ScriptError && error.kind === "value" && answer[0] === "value") {
          deliver(["error", error.message]);
        } else activity.end?.(error);
      }
    };
    // A turn of the event loop between calls lets timers and signals through a loop that awaits without end.
    const later = (answer: Answer): void =>
      void setImmediate(() => {
        if (!activity.calls.delete(id)) return;
        deliver(answer);
        this.review();
      });
    promise.then(
      (value) => later(["value", value]),
      (error: unknown) => later(["error", messageOf(error)]),
    );
    return id;
  }
}

function resultOf([kind, value, trace]: Answer): unknown {
  if (kind === "value") return value;
  const message = typeof value === "string" ? value : "The code failed.";
  const error = /^\w+Error: stack overflow$/.test(message) ? tooDeep() : new ScriptError("thrown", message);
  error.trace = typeof trace === "string" ? trace : "";
  throw error;
}

function listOf(value: unknown): unknown[] {
  if (!Array.isArray(value)) throw new TypeError("A message arrived malformed.");
  return value;
}

function crossing<T>(act: () => T): T {
  try {
    return act();
  } catch (error) {
    throw new ScriptError("value", messageOf(error));
  }
}
