import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { createContext, Script } from "node:vm";
import variant from "@jitl/quickjs-wasmfile-release-sync";
import {
  newQuickJSWASMModuleFromVariant,
  newVariant,
  type QuickJSContext,
  type QuickJSHandle,
  type QuickJSSyncVariant,
} from "quickjs-emscripten-core";
import { codeOf } from "../../../helpers/errors.js";
import { ScriptError } from "../errors.js";

interface Allocator {
  _malloc(bytes: number): number;
  _free(pointer: number): void;
}

const PAGES_PER_MB = 16;
const STACK_BYTES = 192 * 1024;
/** Given up when memory runs out, so that there is room to report it and to go on. */
const RESERVE_BYTES = 1 << 20;
/** How long after its time limit code that has not stopped by itself is destroyed. */
const GRACE_MS = 1500;
const MOST_NESTING = 12;

let compiled: Promise<WebAssembly.Module> | undefined;
let watchdog: { script: Script; context: { act?(): unknown } } | undefined;
/** The engines that are running, outermost first. */
const running: Engine[] = [];
let isSweepDue = false;

/** One QuickJS in a WebAssembly memory of its own, held to its limits. Dropping it frees everything. */
export class Engine {
  /** Why it can run no more. */
  lost: ScriptError | undefined;
  private receiver!: QuickJSHandle;
  private deadline = Infinity;
  private isLate = false;
  private isStarved = false;
  private reserve = 0;
  private readonly allocate: Allocator["_malloc"];

  /** `source` is a function that takes `receive` and returns the function that `send` calls. */
  static async start(memoryMb: number, source: string, receive: (text: string) => string): Promise<Engine> {
    const file = createRequire(import.meta.url).resolve("@jitl/quickjs-wasmfile-release-sync/wasm");
    compiled ??= readFile(file).then((bytes) => WebAssembly.compile(bytes));
    // QuickJS's own memory limit does not count every allocation, but the size of its memory is a hard cap.
    const wasmMemory = new WebAssembly.Memory({ initial: 16 * PAGES_PER_MB, maximum: memoryMb * PAGES_PER_MB });
    const options = { wasmMemory, wasmModule: await compiled };
    const quickjs = await newQuickJSWASMModuleFromVariant(
      newVariant(variant as unknown as QuickJSSyncVariant, options),
    );
    const engine = new Engine(quickjs.newContext(), (quickjs as unknown as { module: Allocator }).module, memoryMb);
    engine.watchMemory(wasmMemory);
    engine.connect(source, receive);
    return engine;
  }

  private constructor(
    private readonly vm: QuickJSContext,
    private readonly allocator: Allocator,
    private readonly memoryMb: number,
  ) {
    this.allocate = allocator._malloc;
  }

  get isRunning(): boolean {
    return running.includes(this);
  }

  get mustStop(): boolean {
    this.isLate ||= performance.now() > this.deadline;
    return this.isLate || this.isStarved;
  }

  /** Delivers a message and reads its answer, then runs the jobs that it led to. `program` is compiled and goes along. */
  send<T>(text: string, time: { left: number; most: number }, read: (answer: string) => T, program?: Source): T {
    if (this.lost) throw this.lost;
    if (running.length >= MOST_NESTING) throw tooDeep();
    const [outer, isNested] = [this.deadline, this.isRunning];
    if (!isNested) [this.isLate, this.isStarved] = [false, false];
    this.deadline = Math.min(performance.now() + time.left, running.at(-1)?.deadline ?? Infinity);
    let outcome: { value: T } | { error: unknown };
    try {
      outcome = this.guarded(time.left, () => {
        const answer = this.deliver(text, program);
        const result = attempt(() => {
          if (answer instanceof ScriptError) throw answer;
          return read(answer);
        });
        while (!isNested && this.vm.runtime.hasPendingJob()) this.vm.runtime.executePendingJobs().dispose();
        return result;
      });
    } finally {
      this.deadline = outer;
    }
    if (this.lost) throw this.lost;
    if (this.isStarved) throw this.outOfMemory();
    if (this.isLate) {
      const advice = "Look for an endless loop, or do less at once.";
      throw new ScriptError("time", `The code ran past its limit of ${time.most} ms (limits.timeMs). ${advice}`);
    }
    if (!this.reserve && !isNested) this.keepReserve();
    if ("error" in outcome) throw outcome.error;
    return outcome.value;
  }

  private deliver(text: string, program?: Source): string | ScriptError {
    const { vm } = this;
    const failed = (error: QuickJSHandle): ScriptError => {
      const thrown = this.mustStop ? undefined : (vm.dump(error) as Partial<Error> | undefined);
      if (error.alive) error.dispose();
      return new ScriptError("thrown", `${thrown?.name ?? "Error"}: ${thrown?.message ?? "the code was stopped"}`);
    };
    const made = program && vm.evalCode(program.code, program.file, { type: "global" });
    if (made?.error) return failed(made.error);
    const args = [vm.newString(text), ...(made ? [made.value] : [])];
    const result = vm.callFunction(this.receiver, vm.undefined, args);
    for (const handle of args) handle.dispose();
    return result.error ? failed(result.error) : result.value.consume((answer) => vm.getString(answer));
  }

  /**
   * QuickJS looks at the clock only between instructions, so V8's watchdog stands behind it for a built-in that
   * runs on and on. That, like an overflow of the host's stack, leaves the engine's memory in no state to be used.
   */
  private guarded<T>(timeMs: number, act: () => T): T {
    const depth = running.push(this) - 1;
    try {
      if (depth > 0) return act();
      Engine.sweepLater();
      watchdog ??= { script: new Script("act()"), context: createContext({}) };
      watchdog.context.act = act;
      return watchdog.script.runInContext(watchdog.context, { timeout: Math.ceil(Math.max(0, timeMs) + GRACE_MS) });
    } catch (error) {
      const isLate = codeOf(error) === "ERR_SCRIPT_EXECUTION_TIMEOUT";
      const isDeep = (error as Error | undefined)?.name === "RangeError";
      const fault = isLate ? "ran past its time limit" : isDeep ? "recursed too deeply" : "ran out of memory";
      for (const engine of running.slice(depth)) engine.lose(`The code ${fault} and could not be stopped cleanly`);
      throw this.lost;
    } finally {
      running.length = depth;
      if (depth === 0 && watchdog) watchdog.context.act = undefined;
    }
  }

  /** An interrupt of the host, such as a notebook's, unwinds the stack with no `finally`. */
  private static sweepLater(): void {
    if (isSweepDue) return;
    isSweepDue = true;
    setImmediate(() => {
      isSweepDue = false;
      for (const engine of running.splice(0)) engine.lose("The code was interrupted");
    }).unref();
  }

  private lose(cause: string): void {
    const effect = "so its sandbox was destroyed, with its variables and functions";
    this.lost ??= new ScriptError("lost", `${cause}, ${effect}. Run the task again.`);
  }

  private connect(source: string, receive: (text: string) => string): void {
    const { vm } = this;
    vm.runtime.setMaxStackSize(STACK_BYTES);
    vm.runtime.setInterruptHandler(() => this.mustStop);
    const send = vm.newFunction("send", (text) => vm.newString(receive(vm.getString(text))));
    const start = vm.unwrapResult(vm.evalCode(source, "sandbox", { type: "global" }));
    this.receiver = vm.unwrapResult(vm.callFunction(start, vm.undefined, send));
    this.keepReserve();
  }

  private watchMemory(memory: WebAssembly.Memory): void {
    const { allocator, allocate } = this;
    const grow = memory.grow.bind(memory);
    // The allocator asks for less after a refusal, so only the last answer counts.
    memory.grow = (pages) => {
      this.isStarved = true;
      const before = grow(pages);
      this.isStarved = false;
      return before;
    };
    // The bindings would write through a null pointer.
    allocator._malloc = (bytes) => {
      let pointer = allocate(bytes);
      if (!pointer) {
        this.freeReserve();
        pointer = allocate(bytes);
      }
      if (!pointer) throw new Error("out of memory");
      return pointer;
    };
  }

  /** Only if as much again is left for the code. */
  private keepReserve(): void {
    const [reserve, spare] = [this.allocate(RESERVE_BYTES), this.allocate(RESERVE_BYTES)];
    this.allocator._free(spare || reserve);
    this.reserve = spare && reserve;
  }

  private freeReserve(): void {
    this.allocator._free(this.reserve);
    this.reserve = 0;
  }

  private outOfMemory(): ScriptError {
    this.freeReserve();
    const advice = "Look for a collection that grows without end, or hold less at once.";
    return new ScriptError("memory", `The code ran out of memory at ${this.memoryMb} MB (memoryMb). ${advice}`);
  }
}

export interface Source {
  code: string;
  file: string;
}

export function tooDeep(): ScriptError {
  return new ScriptError("stack", "The code recursed too deeply. Look for a missing base case, or use a loop.");
}

function attempt<T>(act: () => T): { value: T } | { error: unknown } {
  try {
    return { value: act() };
  } catch (error) {
    return { error };
  }
}
