import { CoderAgent } from "../../../core/agent.js";
import { UsageError } from "../../../helpers/errors.js";
import { undoSummary } from "../../terminal/summary.js";
import { loadConfig } from "../configure.js";
import type { Invocation } from "../flags.js";
import { printResult } from "../main.js";

export function undo({ flags }: Invocation): number {
  const config = loadConfig(flags);
  if (!config.workspace) throw new UsageError("Say where to undo, with --workspace DIR.");
  const result = new CoderAgent(config).undo();
  if (!result) throw new UsageError(`There is nothing to undo in ${config.workspace}.`);
  printResult(flags, result, () => undoSummary(result));
  return Math.min(1, result.conflicts.length);
}
