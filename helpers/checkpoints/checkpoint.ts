import { appendFileSync, existsSync, readdirSync, readFileSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { ToolError } from "../errors.js";
import { removeTree, statIfPresent, wholeLines, writeAtomically } from "../files.js";
import { leadsStraight, withParents } from "../paths.js";
import { someOf } from "../words.js";
import { MAX_FILE_BYTES, type Workspace } from "../workspace.js";
import { Aside } from "./aside.js";
import { type Difference, Mirror, type Survey } from "./mirror.js";
import { isFolder, isSame, restoreVersion, sha1, UNREAD, type Version } from "./version.js";

export const NOT_COPIED = "not-copied";

export interface Change {
  path: string;
  before: Version | null;
  after: Version | null;
  /** A crash left it unknown whether the task or the user made this change. */
  uncertain?: true;
  /** Made by the check, by a starter or in a build folder: not the model's work as such. */
  byProduct?: true;
}

export interface Watched<T> {
  result: T;
  /** Read-only paths that the command changed, and that were put back. */
  reverted: string[];
  /** For the user: where the changed versions of those are. */
  hint?: string;
}

/** What one task changed in a workspace, with the earlier content. Changes between tool calls are the user's. */
export class Checkpoint {
  /** Goes up with every change that is not a by-product. */
  revision = 0;
  private readonly byPath = new Map<string, Change>();
  private readonly file: string;
  private mirror: Mirror;

  /** Opens the checkpoint in `folder`, settling whatever a crash left half done. */
  constructor(
    private readonly workspace: Workspace,
    readonly folder: string,
  ) {
    this.file = join(folder, "changes.jsonl");
    if (existsSync(this.file)) this.load();
    this.mirror = new Mirror(workspace, folder);
    const { running, within } = this.mirror.interrupted;
    if (running) {
      const found = running === "all" ? this.mirror.syncAll(false, within).differences : this.mirror.syncPaths(running);
      this.record(found, { uncertain: true });
    }
    this.mirror.discard();
    this.mirror = new Mirror(workspace, folder);
  }

  /** Every net change, folders and by-products included, parents first. */
  changes(): Change[] {
    const net = [...this.byPath.values()].filter(({ before, after }) => !isSame(before, after));
    return net.sort((a, b) => (a.path < b.path ? -1 : 1));
  }

  /** The files that the model created, changed or deleted. */
  files(): Change[] {
    const isFile = (version: Version | null): boolean => version !== null && !isFolder(version);
    return this.changes().filter(({ before, after, byProduct }) => !byProduct && (isFile(before) || isFile(after)));
  }

  change(path: string): Change | undefined {
    return this.byPath.get(path);
  }

  /** The content before the task, if there was any and it was kept. */
  original(change: Change | undefined, maxBytes = MAX_FILE_BYTES): Buffer | undefined {
    const blob = change?.before && this.blobOf(change.path, change.before);
    const size = blob ? statIfPresent(blob)?.size : undefined;
    return blob && size !== undefined && size <= maxBytes ? readFileSync(blob) : undefined;
  }

  /** Makes a change to one known path. */
  edit(path: string, act: () => void): void {
    const paths = withParents(path);
    this.mirror.syncPaths(paths);
    this.mirror.mark(paths);
    try {
      act();
    } finally {
      this.record(this.mirror.syncPaths(paths), {});
      this.mirror.mark(null);
    }
  }

  /**
   * Runs something that may change anything, or anything `within` one folder of the root. If it is long, it can call
   * `catchUp` to record what it has done so far.
   */
  async watch<T>(
    act: (survey: Survey, catchUp: () => void) => Promise<T>,
    { byProduct = false, within }: { byProduct?: boolean; within?: string } = {},
  ): Promise<Watched<T>> {
    let { survey } = this.mirror.syncAll(false, within);
    this.mirror.mark("all", within);
    const reverted: string[] = [];
    const aside = new Aside(this.workspace.root, this.folder);
    const catchUp = (running: "all" | null = "all"): void => {
      const after = this.mirror.syncAll(true, within);
      const { policy, root } = this.workspace;
      this.record(after.differences, byProduct ? { byProduct } : {});
      this.recordLost(survey, after.survey);
      const readOnly = after.differences.filter(({ path }) => policy.isReadOnly(path));
      // A repository's hooks and settings would later run outside the sandbox.
      const known = [...survey.repositories.values()];
      const repositories = [...after.survey.repositories].flatMap(([inode, path]) =>
        survey.repositories.has(inode) || known.includes(path) ? [] : path,
      );
      try {
        for (const { path, after } of readOnly) if (after && !isFolder(after)) aside.copy(path);
        for (const path of repositories) aside.copy(path);
      } finally {
        for (const path of repositories) removeTree(join(root, path));
        reverted.push(...this.revert(readOnly), ...repositories);
      }
      survey = { ...after.survey, repositories: survey.repositories };
      this.mirror.mark(running, within);
    };
    const result = await act(survey, catchUp).finally(() => catchUp(null));
    const hint = `${someOf(reverted, 3)} may not change while a command runs, and was put back. If that change was yours, it is in ${aside.folder}.`;
    return { result, reverted, ...(aside.folder && { hint }) };
  }

  /** Drops the mirror. The changes stay readable. */
  close(): void {
    this.mirror.discard();
  }

  /** Mounts cannot stop a new file that matches a protected glob, nor the renaming of a protected file's folder. */
  private revert(differences: Difference[]): string[] {
    const paths = differences.map(({ path }) => path).sort();
    const earlier = new Map(differences.map(({ path, before }) => [path, before]));
    const { root } = this.workspace;
    for (const path of paths.toReversed().filter((path) => !earlier.get(path) && leadsStraight(root, path))) {
      const holdsMore = statIfPresent(join(root, path))?.isDirectory() && readdirSync(join(root, path)).length > 0;
      if (!holdsMore) restoreVersion(join(root, path), null);
    }
    for (const path of paths) {
      const before = earlier.get(path);
      if (!before || (before.offset === undefined && !isFolder(before))) continue;
      for (const parent of withParents(path).slice(0, -1)) {
        const change = this.byPath.get(parent);
        if (change && isFolder(change.before) && !isFolder(change.after))
          restoreVersion(join(root, parent), change.before);
      }
      if (!leadsStraight(root, path)) throw new ToolError(`${path} is read-only, but a link now stands in its way.`);
      restoreVersion(join(root, path), before, this.mirror.content(before));
    }
    this.record(this.mirror.syncPaths([...new Set(paths.flatMap(withParents))]), {});
    return paths;
  }

  /** What was never copied cannot come back, but undo can say so. */
  private recordLost(before: Survey, after: Survey): void {
    const uncopied = ({ dependencies, nameless }: Survey): string[] => [...dependencies, ...nameless];
    const lost = uncopied(before).filter((path) => !uncopied(after).includes(path));
    const version = { mode: 0, hash: NOT_COPIED, time: 0, size: 0 };
    this.record(
      lost.map((path) => ({ path, before: version, after: null })),
      { byProduct: true },
    );
  }

  private record(differences: Difference[], marks: Pick<Change, "uncertain" | "byProduct">): void {
    const lines = differences.map(({ path, before, after }) => {
      const known = this.byPath.get(path);
      // If the user edited the file between two of our changes, their version is the one to go back to.
      const continues = known !== undefined && isSame(known.after, before);
      const content = !continues && before ? this.mirror.content(before) : undefined;
      if (before && content) writeAtomically(this.blobOf(path, before), content, 0o600);
      const byProduct = (marks.byProduct && (!known || known.byProduct)) || this.mirror.isBuildOutput(path);
      const change: Change = {
        path,
        before: continues ? known.before : before && { mode: before.mode, hash: before.hash },
        after: after && { mode: after.mode, hash: after.hash },
        ...(marks.uncertain && { uncertain: true }),
        ...(byProduct && { byProduct: true }),
      };
      this.byPath.set(path, change);
      if (!marks.byProduct) this.revision++;
      return `${JSON.stringify(change)}\n`;
    });
    if (lines.length) appendFileSync(this.file, lines.join(""), { mode: 0o600 });
  }

  /** The hash of a file that is too large to read says nothing of its content, so it cannot name that alone. */
  private blobOf(path: string, { hash }: Version): string {
    return join(this.folder, hash.startsWith(UNREAD) ? `${hash}-${sha1(path)}` : hash);
  }

  private load(): void {
    let whole = 0;
    for (const { text, end } of wholeLines(this.file)) {
      const change = JSON.parse(text) as Change;
      this.byPath.set(change.path, change);
      whole = end;
    }
    truncateSync(this.file, whole);
  }
}
