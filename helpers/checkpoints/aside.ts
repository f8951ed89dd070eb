import { constants, cpSync, existsSync, lstatSync, mkdirSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { canRead, removeTree } from "../files.js";

const MOST_KEPT = 10;

/**
 * Copies of what Briefsmith is about to take out of a workspace. A change made while a command ran cannot be told from
 * the command's own, and may be the user's.
 */
export class Aside {
  /** Where the copies are, once there is one. */
  folder: string | undefined;
  private readonly all: string;

  /** `checkpoint` is the folder of any of the workspace's checkpoints. */
  constructor(
    private readonly root: string,
    checkpoint: string,
  ) {
    this.all = join(dirname(checkpoint), "aside");
  }

  copy(path: string): void {
    this.folder ??= this.newFolder();
    const canCopy = (source: string): boolean => {
      const stats = lstatSync(source);
      return stats.isSymbolicLink() || ((stats.isFile() || stats.isDirectory()) && canRead(source));
    };
    const options = { recursive: true, verbatimSymlinks: true, mode: constants.COPYFILE_FICLONE, filter: canCopy };
    cpSync(join(this.root, path), join(this.folder, path), options);
  }

  private newFolder(): string {
    const earlier = existsSync(this.all) ? readdirSync(this.all).map(Number).filter(Number.isInteger) : [];
    const number = Math.max(0, ...earlier) + 1;
    for (const old of earlier) if (old <= number - MOST_KEPT) removeTree(join(this.all, String(old)));
    const folder = join(this.all, String(number));
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    return folder;
  }
}
