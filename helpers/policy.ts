import { lstatSync, type Stats } from "node:fs";
import { isAbsolute, join } from "node:path";
import { readIfPresent } from "./files.js";
import { globMatcher, isInside, realPath, relativeTo } from "./paths.js";
import { DEFAULT_SECRET_FILES, isToolSettings, withoutTokens } from "./secrets.js";

export interface AccessOptions {
  /** Globs of read-only paths. */
  protect?: readonly string[];
  /** Globs of unreadable files. */
  secretFiles?: readonly string[];
  /** Absolute paths that are read-only even when they lie in the workspace. */
  readOnly?: readonly string[];
  /** Absolute paths that are unreadable even when they lie in the workspace. */
  hidden?: readonly string[];
}

/** What may be read and changed in a workspace. File tools, search, shell and checkpoints all ask this. */
export class AccessPolicy {
  readonly hidden: readonly string[];
  private readonly hiddenHere: string[];
  private readonly readOnlyHere: string[];
  private readonly matchesProtected: (path: string) => boolean;
  private readonly matchesSecret: (path: string) => boolean;
  private readonly madeByAgent = new Set<string>();
  /** Birth times by inode: a secret stays one when its folder is renamed or it has a second name. */
  private readonly secrets = new Map<number, number>();

  constructor(
    private readonly root: string,
    { protect = [], secretFiles = DEFAULT_SECRET_FILES, readOnly = [], hidden = [] }: AccessOptions,
  ) {
    const here = (paths: readonly string[]): string[] =>
      paths.filter((path) => isInside(root, path)).map((path) => relativeTo(root, path).toLowerCase());
    this.hidden = hidden.map(realPath);
    this.hiddenHere = here(this.hidden);
    this.readOnlyHere = here(readOnly.map(realPath));
    this.matchesSecret = globMatcher(secretFiles);
    this.matchesProtected = globMatcher(
      protect.flatMap((glob) => {
        const isHere = isAbsolute(glob) && isInside(root, realPath(glob));
        const local = (isHere ? `./${relativeTo(root, realPath(glob))}` : glob).replace(/\/+$/, "");
        return [local, local.includes("/") ? `${local}/**` : local.replace(/^(!?)(.*)/, "$1**/$2/**")];
      }),
    );
  }

  /** All paths here are relative to the root, with forward slashes and no links in them. */
  isHidden(path: string): boolean {
    return isUnder(this.hiddenHere, path);
  }

  isReadOnly(path: string): boolean {
    return /(^|\/)\.git(\/|$)/i.test(path) || isUnder(this.readOnlyHere, path) || this.matchesProtected(path);
  }

  isSecret(path: string, known?: Stats): boolean {
    const byName = this.matchesSecret(path) && !this.madeByAgent.has(path);
    if (!byName && this.secrets.size === 0) return false;
    const stats = known ?? lstatSync(join(this.root, path), { throwIfNoEntry: false });
    if (!stats?.isFile()) return false;
    // The number of an inode is used again once its file is deleted.
    if (byName && this.holdsSecret(path)) this.secrets.set(stats.ino, stats.birthtimeMs);
    return this.secrets.get(stats.ino) === stats.birthtimeMs;
  }

  /** A file that the agent itself creates holds nothing it does not know. */
  noteCreated(path: string): void {
    if (this.matchesSecret(path)) this.madeByAgent.add(path);
  }

  private holdsSecret(path: string): boolean {
    const isPem = /\.pem$/i.test(path);
    const text = isPem || isToolSettings(path) ? readIfPresent(join(this.root, path)) : undefined;
    if (text === undefined) return true;
    return isPem ? text.includes("PRIVATE KEY") : withoutTokens(text) !== text;
  }
}

function isUnder(folders: readonly string[], path: string): boolean {
  return folders.some((folder) => folder === "" || `${path.toLowerCase()}/`.startsWith(`${folder}/`));
}
