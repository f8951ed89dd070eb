import { randomBytes } from "node:crypto";
import { readdir } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { isRunning } from "../../../helpers/lock.js";

/** Where this process builds `target`, to rename it into place when it is whole. No lock is needed. */
export function partialPath(target: string): string {
  return `${target}.${process.pid}.${randomBytes(4).toString("hex")}.part`;
}

/** A name under which unfinished work can be taken over, even while its maker lives. */
export function releasedPath(target: string): string {
  return `${target}.part`;
}

/** Unfinished work on `target` that was released, or whose process has died. */
export async function abandoned(target: string): Promise<string[]> {
  const prefix = basename(target);
  const names = await readdir(dirname(target));
  return names
    .filter((name) => {
      const match = name.startsWith(prefix) && /^(?:\.(\d+)\.\w+)?\.part$/.exec(name.slice(prefix.length));
      return match && (match[1] === undefined || !isRunning(Number(match[1])));
    })
    .map((name) => join(dirname(target), name));
}
