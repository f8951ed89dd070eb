import { join } from "node:path";
import { codeOf } from "../errors.js";
import { removeTree, statIfPresent } from "../files.js";
import { leadsStraight } from "../paths.js";
import type { Workspace } from "../workspace.js";
import { Aside } from "./aside.js";
import { type Change, type Checkpoint, NOT_COPIED } from "./checkpoint.js";
import type { CheckpointStore } from "./store.js";
import { isFolder, isSame, readVersion, restoreVersion, UNREAD, type Version } from "./version.js";

export interface UndoResult {
  /** Of the task that was undone. */
  brief: string;
  restored: string[];
  removed: string[];
  /** Files left as they are. `earlier` is a copy of what the file held before the task. */
  conflicts: { path: string; reason: string; earlier?: string }[];
  /** A folder with the files as undo found them. */
  copies?: string;
}

/** Takes back the latest task that changed the workspace. Returns nothing if there is none. */
export function undoLatest(workspace: Workspace, store: CheckpointStore): UndoResult | undefined {
  const latest = store.latest();
  if (!latest) return undefined;
  const { label, checkpoint } = latest;
  const result: UndoResult = { brief: label.brief, restored: [], removed: [], conflicts: [] };
  const changes = checkpoint.changes();
  const aside = new Aside(workspace.root, checkpoint.folder);
  // What was added goes first, children before parents, so that it is out of the way of what comes back.
  const removals = changes.filter(({ before }) => !before).reverse();
  for (const change of [...removals, ...changes.filter(({ before }) => before)]) {
    const { path, before, after, byProduct } = change;
    if (before?.hash === NOT_COPIED && !statIfPresent(join(workspace.root, path))) {
      result.conflicts.push({
        path,
        reason: "it was deleted, and dependency folders and names that are not UTF-8 are not copied",
      });
    }
    const reason = takeBack(workspace, checkpoint, change, aside);
    if (reason === "nothing to do" || isFolder(before ?? after) || (byProduct && reason)) continue;
    if (reason)
      result.conflicts.push({ path, reason, earlier: store.keep(path, checkpoint.original(change, Infinity)) });
    else if (!byProduct) result[before ? "restored" : "removed"].push(path);
  }
  removeTree(checkpoint.folder);
  result.removed.reverse();
  return { ...result, ...(aside.folder && { copies: aside.folder }) };
}

/** Returns why not, if it does not. */
function takeBack(workspace: Workspace, checkpoint: Checkpoint, change: Change, aside: Aside): string | undefined {
  const path = join(workspace.root, change.path);
  if (!leadsStraight(workspace.root, change.path))
    return change.before ? "a link now stands in its way" : "nothing to do";
  const stats = statIfPresent(path);
  const wasUnread = change.after?.hash.startsWith(UNREAD);
  const now: Version | null = stats ? readVersion(path, stats, wasUnread ? -1 : undefined) : null;
  if (isSame(now, change.before)) return "nothing to do";
  if (!isSame(now, change.after)) return "it was changed after the task";
  if (change.uncertain && now) return "it changed during or after a command that was cut off";
  const content = checkpoint.original(change, Infinity);
  if (change.before && !isFolder(change.before) && !content) return "it was too large to keep";
  try {
    if (now && !isFolder(now)) aside.copy(change.path);
    restoreVersion(path, change.before, content);
    return undefined;
  } catch (error) {
    return `it cannot be replaced (${codeOf(error)})`;
  }
}
