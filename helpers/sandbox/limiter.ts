import { Cgroup, delegatedCgroup } from "./cgroup.js";
import type { DiskWatch } from "./disk.js";
import { type Breach, breachBy, type Limits, rlimits } from "./limits.js";
import type { ProcessTree } from "./process.js";
import { type ProcessEntry, processTable } from "./process-table.js";

const WATCH_MS = 200;

/** All that are watching share one timer, since reading the machine's processes is the costly part. */
const watchers = new Set<(table: readonly ProcessEntry[]) => void>();
let timer: NodeJS.Timeout | undefined;

function tellWatchers(): void {
  const table = processTable();
  for (const look of watchers) look(table);
}

/** Ends the commands that pass a limit, and remembers which it was. */
export class Limiter {
  private readonly breaches = new WeakMap<ProcessTree, Breach>();
  private readonly cgroups = new Map<ProcessTree, Cgroup>();

  constructor(
    readonly limits: Limits,
    private readonly disk: DiskWatch,
    private readonly parentCgroup = delegatedCgroup(),
  ) {}

  /** What a command's shell does first. A cgroup counts the memory that is really used, so it takes that rlimit's place. */
  rlimits(hasOwnUsers: boolean): string[] {
    return rlimits({ ...this.limits, ...(this.parentCgroup && { memoryMb: false }) }, hasOwnUsers);
  }

  /** Watches until the function that it returns is called. */
  watch(trees: readonly ProcessTree[]): () => void {
    this.disk.begin();
    const look = (table: readonly ProcessEntry[]): void => this.look(trees, table);
    if (watchers.size === 0) timer = setInterval(tellWatchers, WATCH_MS);
    watchers.add(look);
    return () => {
      watchers.delete(look);
      if (watchers.size === 0) clearInterval(timer);
      look([]);
    };
  }

  breachBy(tree: ProcessTree): Breach | undefined {
    return this.breaches.get(tree);
  }

  /** Removes the cgroups of the commands that have ended. */
  tidy(): void {
    for (const [tree, cgroup] of this.cgroups) if (!tree.mayBeRunning && cgroup.remove()) this.cgroups.delete(tree);
  }

  private look(trees: readonly ProcessTree[], table: readonly ProcessEntry[]): void {
    const onDisk = this.disk.breach();
    for (const tree of trees.filter((tree) => !this.breaches.has(tree))) {
      const members = tree.members(table);
      if (this.parentCgroup && members.length > 0) {
        const cgroup = this.cgroups.get(tree) ?? new Cgroup(this.parentCgroup, this.limits);
        this.cgroups.set(tree, cgroup);
        cgroup.admit(members.map(({ pid }) => pid));
      }
      const breach = onDisk ?? this.cgroups.get(tree)?.breach() ?? breachBy(members, this.limits, tree.launch.inMemory);
      if (!breach) continue;
      this.breaches.set(tree, breach);
      tree.kill();
    }
  }
}
