import { existsSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { ToolError, UsageError } from "../../helpers/errors.js";
import { someOf } from "../../helpers/words.js";
import { workspaceTools } from "../../tools/index.js";
import { defineTool, type Tool } from "../../tools/tool.js";
import type { Run } from "../history/thread.js";
import type { CodingJob, Strategy } from "../project/job.js";
import { runChild } from "./child.js";
import { delegateParts } from "./delegate-parts.js";

/** The direct loop, with a tool that hands a piece of the work to a child agent. */
export const delegate: Strategy = (job, run) => {
  if (job.isLed(run)) return delegateParts(job, run);
  const mayDelegate = job.project.config.max_depth > 0;
  return job.solve(run, mayDelegate ? { tools: [...workspaceTools(job.workbench), delegateTool(job, run)] } : {});
};

function delegateTool(job: CodingJob, run: Run): Tool {
  return defineTool({
    name: "delegate",
    description: "Have a fresh agent build a self-contained part in a new subfolder. It sees only the task text.",
    schema: z.object({ task: z.string().min(1) }),
    async run({ task }) {
      // One step stays with the parent, for its answer.
      if (run.steps.left < 3) throw new ToolError("Too few steps are left to delegate. Finish it yourself.");
      let number = 1;
      while (existsSync(join(job.workbench.workspace.root, `task_${number}`))) number++;
      const name = `task_${number}`;
      const { result, reverted, hint } = await runChild(job, run, { name, task, strategy: delegate }).catch(
        (error: unknown) => {
          // A tool's error goes to the model. If the server is gone, the parent's next request will say so.
          throw error instanceof UsageError
            ? new ToolError(`${error.message.split("\n")[0]} Delegate a shorter task.`)
            : error;
        },
      );
      const { status, reason, answer, files } = result;
      const lines = [
        `${name}/ is ${status}: ${reason}`,
        status !== "failed" && answer,
        `Files: ${someOf(files.map((file) => `${name}/${file}`)) || "none"}`,
        reverted.length > 0 && `[Read-only, so put back: ${someOf(reverted, 3)}]`,
      ];
      const output = lines.filter(Boolean).join("\n");
      return reverted.length > 0 ? { ok: false, hint, output } : { ok: status !== "failed", output };
    },
  });
}
