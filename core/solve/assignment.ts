import type { Workbench } from "../../tools/workbench.js";
import type { Verifier } from "../check/verifier.js";
import type { Skill } from "../context-loader.js";
import type { Found } from "../find/sources.js";
import type { Run, Thread } from "../history/thread.js";
import type { CheckResult } from "../outcome.js";

/** All that drafting needs to know of a task. */
export interface Assignment {
  brief: string;
  /** The conversation's last brief, which a follow-up may lean on. */
  earlierBrief: string;
  /** The files that its task changed. */
  earlierFiles: readonly string[];
  workbench: Workbench;
  verifier: Verifier;
  run: Run;
  isSandboxed: boolean;
  maxDrafts: number;
  firstTemperature: number;
  /** A fresh context with no tools. The model is a programmer, unless it is given another `role`. */
  thread(name: string, role?: string): Thread;
  /** The workspace's files as they are now. */
  list(): Promise<string[]>;
}

/** What a skill puts around the model's code in a new file. */
export interface Frame {
  /** It begins the reply. */
  head: string;
  /** What the model is asked for, if not the whole file. */
  ask?: string;
  /** Another brief, and the code that is the right answer to it. */
  example?: { brief: string; code: string };
  /** The kind of file that this is asked for as. */
  path?: string;
  /** The model writes one plain function. */
  isFunction?: boolean;
  /** The code is called by the program, so the brief's examples are not about it. */
  isHelper?: boolean;
  /** What would follow the code that was asked for. */
  stop?: string[];
  /** The whole file and any `others` that go with it, by path, or why the code does not suit the frame. */
  complete(code: string): Promise<{ code: string; others?: Record<string, string>; fault?: string }>;
}

/** One thing that the model is asked to write. */
export type Target =
  /** A whole file, with the lines that a skill `imports` where they are needed. If it `isFromSkill`, its ending and tests are provided. */
  | { kind: "file"; path: string; frame?: Frame; imports?: Skill["imports"]; isFromSkill?: boolean }
  | { kind: "definition"; path: string; name: string; others: Found[] }
  /** Whichever of a file's definitions the model finds that it has to change or add. `shown` are the likeliest. */
  | { kind: "edit"; path: string; shown: string[] };

/** The code that was given for one target. */
export interface Piece {
  target: Target;
  code: string;
  /** Why it could not be written. */
  fault?: string;
  /** The fault is in the code, so the model can be shown both. */
  isBroken?: boolean;
}

/** Where the drafts of a task go. */
export interface Agenda {
  /** The drafts take turns at these, most often at the first. The targets of one turn are written together. */
  turns: Target[][];
  /** The turns for another failure, once the first is mended. */
  turnsFor?(check: CheckResult): Promise<Target[][]>;
  /** A change that the program found to mend the failure. It is tried before any draft. */
  smallChange?: Piece;
  /** Written by any draft that finds them missing. */
  newFiles: Target[];
  /** The failing check is the task. */
  isMending: boolean;
  /** Files that the model should see, such as the tests. */
  related: string[];
}

export function labelOf(target: Target): string {
  return target.kind === "definition" ? `${target.name} in ${target.path}` : target.path;
}

export function frameOf(target: Target): Frame | undefined {
  return target.kind === "file" ? target.frame : undefined;
}
