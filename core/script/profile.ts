import { UsageError } from "../../helpers/errors.js";
import type { LLMConfig } from "../config.js";
import type { Conversation } from "../conversation.js";
import type { Model } from "../model/model.js";
import type {
  Capability,
  ScriptAgentOptions,
  ScriptLimits,
  ScriptMessage,
  TaskDefinition,
  TaskRecord,
} from "./types.js";

export const DEFAULT_LIMITS: ScriptLimits = { timeMs: 5000, waitMs: 1_800_000, memoryMb: 256 };

const RANGES: Record<keyof ScriptLimits, [least: number, most: number]> = {
  timeMs: [1, 2 ** 30],
  waitMs: [1, 2 ** 30],
  memoryMb: [16, 2048],
};

/** All that an agent is and keeps. Its class only fills this in, so that the rest can load late. */
export interface Profile {
  name: string;
  config: LLMConfig;
  options: ScriptAgentOptions;
  limits: ScriptLimits;
  capabilities: Map<string, Capability>;
  peers: Map<string, Profile>;
  inbox: ScriptMessage[];
  /** Sessions that no task is using, each with the name of the session that started it. */
  idle: { conversation: Conversation; parent: string | undefined }[];
  model?: Promise<Model>;
  latest?: TaskRecord;
}

/** The definition behind each function that `agent.task` made. */
export const definitions = new WeakMap<object, TaskDefinition>();

export function limitsFrom(given: Partial<ScriptLimits> = {}): ScriptLimits {
  const limits = { ...DEFAULT_LIMITS };
  for (const [key, value] of Object.entries(given) as [keyof ScriptLimits, number | undefined][]) {
    if (!Object.hasOwn(RANGES, key)) {
      throw new UsageError(`Unknown limit "${key}". Choose from: ${Object.keys(RANGES).join(", ")}.`);
    }
    requireWhole(key, value, ...RANGES[key]);
    limits[key] = value ?? limits[key];
  }
  return limits;
}

export function requireWhole(name: string, value: number | undefined, least: number, most = Infinity): void {
  if (value === undefined || (Number.isInteger(value) && value >= least && value <= most)) return;
  const range = most === Infinity ? `of ${least} or more` : `from ${least} to ${most}`;
  throw new UsageError(`${name} must be a whole number ${range}, not ${String(value)}.`);
}

export function requireAgentName(name: string): void {
  if (typeof name === "string" && /^[\w-]{1,40}$/.test(name) && name !== "user" && name !== "parent") return;
  throw new UsageError(`An agent cannot be named "${name}". Use one short word other than "user" and "parent".`);
}
