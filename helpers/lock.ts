import { mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { codeOf } from "./errors.js";
import { readIfPresent } from "./files.js";

/** A process on another host cannot be asked whether it lives, so its claims lapse. */
const FOREIGN_CLAIM_MS = 12 * 3600_000;
let claims = 0;

/** Names this process, in a form fit for a file name. The start time tells it from a later one with the same id. */
export function processName(): string {
  return `${process.pid}_${startTime(process.pid)}_${host()}`;
}

/** Whether the process that wrote `file`, and gave its `processName`, still runs. */
export function isAlive(name: string, file: string): boolean {
  const [pid, started, itsHost] = name.split("_");
  if (itsHost !== host())
    return Date.now() - (statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0) < FOREIGN_CLAIM_MS;
  // A system may hide the start time of another user's process.
  return isRunning(Number(pid)) && [started, ""].includes(startTime(Number(pid)));
}

export function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === "EPERM";
  }
}

const host = (): string => hostname().replace(/[^\w.-]|_/g, "-");

function startTime(pid: number): string {
  const fields = readIfPresent(`/proc/${pid}/stat`)?.split(") ").at(-1)?.split(" ");
  return fields?.[0] === "Z" ? "dead" : (fields?.[19] ?? "");
}

export type Lock = { release(): void } | { heldBy: string };

/**
 * Takes a lock that `kill -9` frees at once, which time-based lock files do not. Each contender leaves a claim
 * and then looks for others, so two can both lose but never both win.
 */
export function tryLock(folder: string): Lock {
  const mine = `${processName()}_${claims++}`;
  const release = (): void => rmSync(join(folder, mine), { force: true });
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  writeFileSync(join(folder, mine), "");
  for (const claim of readdirSync(folder)) {
    if (claim === mine) continue;
    if (isAlive(claim, join(folder, claim))) {
      release();
      return { heldBy: `process ${claim.split("_")[0]} (${join(folder, claim)})` };
    }
    rmSync(join(folder, claim), { force: true });
  }
  return { release };
}

/** Tries for up to `waitMs`. It blocks, so it suits locks that are held for moments. */
export function waitForLock(folder: string, waitMs: number): Lock {
  const deadline = Date.now() + waitMs;
  for (let attempt = 1; ; attempt++) {
    const lock = tryLock(folder);
    if ("release" in lock || Date.now() > deadline) return lock;
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, Math.random() * Math.min(4 * attempt, 60));
  }
}
