import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { appendFile, mkdir, open, rename, rm, stat } from "node:fs/promises";
import { basename, dirname } from "node:path";
import type { ModelIO } from "../model.js";
import type { Hub, HubFile } from "./hub.js";
import { abandoned, partialPath, releasedPath } from "./partial.js";

const PROGRESS_INTERVAL_MS = 200;

/** Fetches a file, going on from an interrupted attempt. `target` appears only when it is whole and checked. */
export async function download(hub: Hub, file: HubFile, target: string, io: ModelIO): Promise<void> {
  const partial = partialPath(target);
  await mkdir(dirname(target), { recursive: true });
  // Another process may claim the same leftover first, and this one then starts from nothing.
  for (const leftover of await abandoned(target)) await Promise.allSettled([rename(leftover, partial)]);
  await appendFile(partial, "");
  try {
    await fetchRest(hub, file, partial, io);
  } catch (error) {
    await rename(partial, releasedPath(target));
    throw error;
  }
  if (!(await isIntact(partial, file))) {
    await rm(partial);
    throw new Error(`${basename(target)} arrived damaged and was deleted; run again to fetch it anew`);
  }
  await rename(partial, target);
}

async function fetchRest(hub: Hub, file: HubFile, partial: string, { signal, emit }: ModelIO): Promise<void> {
  let done = (await stat(partial)).size;
  if (done >= file.size) return;
  const response = await hub.read(file, done, signal);
  if (response.status !== 206) done = 0;
  let reportedAt = 0;
  const report = (): void => {
    reportedAt = Date.now();
    emit({ type: "progress", label: `Downloading ${basename(file.path)}`, done, total: file.size, unit: "bytes" });
  };
  const output = await open(partial, done > 0 ? "a" : "w");
  try {
    for await (const chunk of response.body ?? []) {
      await output.appendFile(chunk);
      done += chunk.length;
      if (done >= file.size || Date.now() - reportedAt >= PROGRESS_INTERVAL_MS) report();
    }
  } finally {
    await output.close();
  }
  if (done < file.size) throw new Error(`the transfer ended after ${done} of ${file.size} bytes; run again to go on`);
}

async function isIntact(path: string, { size, sha256 }: HubFile): Promise<boolean> {
  if ((await stat(path)).size !== size) return false;
  if (!sha256) return true;
  const hash = createHash("sha256");
  for await (const chunk of createReadStream(path)) hash.update(chunk);
  return hash.digest("hex") === sha256;
}
