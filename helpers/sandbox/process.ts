import { type ChildProcess, spawn, spawnSync } from "node:child_process";
import { closeSync, constants, existsSync, openSync, readSync } from "node:fs";
import { Socket, type SocketConstructorOpts } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { codeOf } from "../errors.js";
import { Output } from "./output.js";
import { type Member, membersOf, type ProcessEntry, processTable, sendSignal } from "./process-table.js";

const DRAIN_MS = 200;

export interface Launch {
  argv: readonly [string, ...string[]];
  cwd: string;
  env: Record<string, string>;
  /** Writable folders that the sandbox keeps in memory. */
  inMemory?: string[];
  /** How many generations of processes are the sandbox's, and not the command's. */
  wrappers?: number;
}

/** None outlives this process. */
const open = new Set<ProcessTree>();
process.once("exit", () => {
  for (const tree of open) tree.kill();
});

/** A command with no input, and every process that it starts. */
export class ProcessTree {
  readonly output = new Output();
  /** The command's exit code, which is null if it was killed. Its background processes may still be running. */
  readonly returned: Promise<number | null>;
  private readonly started: Started;
  private isKilled = false;
  private leftNothing = false;

  constructor(
    readonly launch: Launch,
    fifo: string,
  ) {
    this.started = process.platform === "win32" ? startPiped(launch, this.output) : start(launch, fifo, this.output);
    const { child } = this.started;
    this.returned = new Promise((resolve, reject) => {
      child.on("exit", resolve).on("error", reject);
      // A sandbox sends the code on its lifeline, with a plus sign if something is left running.
      child.stdio[3]
        ?.on("error", () => undefined)
        .once("data", (message: Buffer) => {
          this.leftNothing = !message.includes("+");
          resolve(Number.parseInt(message.toString(), 10));
        });
    });
    open.add(this);
  }

  /** A quick look, which may count processes that have ended but are not yet reaped. */
  get mayBeRunning(): boolean {
    const { pid } = this.started.child;
    return (
      pid !== undefined && !this.isKilled && !this.leftNothing && process.platform !== "win32" && sendSignal(-pid, 0)
    );
  }

  members(table: readonly ProcessEntry[] = processTable()): Member[] {
    const { pid } = this.started.child;
    return pid === undefined || this.isKilled ? [] : membersOf(pid, table);
  }

  readonly kill = (): void => {
    const { pid, exitCode } = this.started.child;
    if (pid === undefined || this.isKilled) return;
    // With no sandbox, a process that has left the group can be known only while its parent lives.
    const members = this.mayBeRunning ? this.members() : [];
    this.isKilled = true;
    if (process.platform !== "win32")
      for (const each of [-pid, ...members.map(({ pid }) => pid)]) sendSignal(each, "SIGKILL");
    else if (exitCode === null) spawnSync("taskkill", ["/pid", String(pid), "/t", "/f"]);
  };

  /** Ends whatever still runs, and reads the last of its output. */
  async close(): Promise<void> {
    const { child, drained, readRest, stopReading } = this.started;
    this.kill();
    open.delete(this);
    // The output ends only once the kernel has taken the sandbox down, which is slow.
    if (this.leftNothing) readRest?.();
    else await Promise.race([drained, sleep(DRAIN_MS, undefined, { ref: false })]);
    child.stdio[3]?.destroy();
    stopReading();
  }
}

interface Started {
  child: ChildProcess;
  drained: Promise<unknown>;
  /** Reads what has been written so far. */
  readRest?(): void;
  stopReading(): void;
}

/**
 * Node's own pipes are sockets, on which a script's `> /dev/stderr` fails. A FIFO also keeps both streams in order.
 * Descriptor 3 is the lifeline, which closes when Briefsmith ends, however that comes about.
 */
function start({ argv: [program, ...args], cwd, env }: Launch, fifo: string, output: Output): Started {
  if (!existsSync(fifo)) spawnSync("mkfifo", ["-m", "600", fifo]);
  const reader = openSync(fifo, constants.O_RDONLY | constants.O_NONBLOCK);
  const writer = openSync(fifo, constants.O_WRONLY);
  const buffer = Buffer.allocUnsafe(1 << 16);
  const callback = (length: number): boolean => output.add(buffer.subarray(0, length));
  const socket = new Socket({ fd: reader, writable: false, onread: { buffer, callback } } as SocketConstructorOpts);
  const readRest = (): void => {
    try {
      for (let length = 1; length > 0 && !socket.destroyed; callback(length)) length = readSync(reader, buffer);
    } catch (error) {
      if (codeOf(error) !== "EAGAIN") throw error;
    }
  };
  try {
    const child = spawn(program, args, { cwd, env, detached: true, stdio: ["ignore", writer, writer, "pipe"] });
    const drained = new Promise((resolve) => socket.on("end", resolve).on("error", resolve).resume());
    return { child, drained, readRest, stopReading: () => socket.destroy() };
  } catch (error) {
    socket.destroy();
    throw error;
  } finally {
    closeSync(writer);
  }
}

function startPiped({ argv: [program, ...args], cwd, env }: Launch, output: Output): Started {
  const child = spawn(program, args, { cwd, env, windowsHide: true, stdio: ["ignore", "pipe", "pipe"] });
  const streams = [child.stdout, child.stderr];
  for (const stream of streams) stream.on("data", (chunk: Buffer) => output.add(chunk));
  const drained = new Promise((resolve) => child.on("close", resolve));
  return { child, drained, stopReading: () => streams.map((stream) => stream.destroy()) };
}
