import { basename, join } from "node:path";
import type { Watched } from "../../helpers/checkpoints/watch.js";
import { firstSentence, shorten } from "../../helpers/words.js";
import type { Listener } from "../events.js";
import type { Run } from "../history/thread.js";
import type { Model } from "../model/model.js";
import type { Outcome } from "../outcome.js";
import { ProjectConversation } from "../project/conversation.js";
import type { CodingJob, Strategy } from "../project/job.js";

export interface Child {
  /** Of its folder. */
  name: string;
  task: string;
  strategy: Strategy;
}

/** Runs a child agent. The parent's checkpoint watches it, so the parent's rules, protections and undo cover its work. */
export function runChild(job: CodingJob, run: Run, child: Child): Promise<Watched<Outcome>> {
  const { checkpoint, parts } = job.workbench;
  return checkpoint.watch((_, catchUp) => converse(job, run, child, catchUp), {
    within: parts.canMount ? child.name : undefined,
  });
}

async function converse(
  { project, workbench }: CodingJob,
  { session, client, signal, steps }: Run,
  { name, task, strategy }: Child,
  catchUp: () => void,
): Promise<Outcome> {
  const settings = {
    max_depth: project.config.max_depth - 1,
    max_steps: steps.left - 1,
    check: project.config.check === false ? false : undefined,
  } as const;
  const { model } = client;
  const childModel: Model = {
    open: async () => ({ ...client.info, window: client.window }),
    encode: (request) => model.encode({ ...request, thread: `${name}/${request.thread ?? ""}` }),
    send: (body, io) => model.send(body, io),
  };
  const child = new ProjectConversation(
    project.child(name, settings, join(workbench.parts.scratch, "children")),
    strategy,
    childModel,
    basename(session.folder),
  );
  const onEvent: Listener = (event) => {
    if (event.type === "text" || event.type === "reasoning") session.emit({ type: event.type, text: event.text }, name);
    const news =
      event.type === "tool_result"
        ? `${event.name}: ${shorten(event.result.output, 80)}`
        : event.type === "notice" && event.kind === "child" && event.message;
    if (news) {
      catchUp();
      session.emit({ type: "notice", kind: "child", message: `${name} › ${news}` });
    }
    if (event.type === "run_start")
      session.emit({ type: "stage", name, state: "started", summary: task, child: basename(child.session.folder) });
    if (event.type !== "run_end") return;
    const { status, reason, usage } = event.outcome;
    steps.left -= usage.steps;
    session.emit({
      type: "stage",
      name,
      state: status.endsWith("verified") ? "done" : "failed",
      summary: `${status}. ${firstSentence(reason)}`,
      usage,
    });
  };
  const outcome = await child.task(task, { signal, onEvent });
  signal.throwIfAborted();
  return outcome;
}
