import { dirname, extname, join } from "node:path";
import { readUserText } from "../../../helpers/files.js";
import type { Skill } from "../../context-loader.js";
import type { Intent } from "../../events.js";
import type { Thread } from "../../history/thread.js";
import type { Agenda, Assignment, Frame } from "../assignment.js";
import { filesToWrite, mainFileOf } from "./files.js";
import { frameOf, isSite, layoutFor } from "./frame.js";
import { planModules } from "./modules.js";
import { withoutInventions } from "./page.js";
import { PageTests } from "./page-tests.js";
import { ProgramTests } from "./program-tests.js";
import type { ProjectTests } from "./project-tests.js";
import { asSite } from "./site.js";

export interface Build {
  agenda: Agenda | undefined;
  tests?: ProjectTests;
}

interface BuildOptions {
  /** The user has a check of their own, or wants none. */
  isSettled: boolean;
  /** How many files a tool may be split into. */
  mostFiles: number;
}

/** A new project's files, and its tests. */
export async function planBuild(
  task: Assignment,
  intent: Intent,
  skill: Skill | undefined,
  thread: Thread,
  { isSettled, mostFiles }: BuildOptions,
): Promise<Build> {
  const main = skill && mainFileOf(skill, intent);
  if (!skill || !main) return { agenda: filesToWrite(intent, skill) };
  const layout = await layoutFor(skill, task.brief, thread, intent.files.length <= 1);
  const agendaWith = (frame?: Frame): Agenda | undefined => filesToWrite(intent, skill, frame);
  if (layout && extname(main) === ".html") {
    const tests = isSettled ? undefined : new PageTests(task, thread, main, layout);
    await tests?.gather();
    const frame = frameOf(layout, main, task.brief, tests?.settings());
    const complete: Frame["complete"] = (code) => frame.complete(withoutInventions(code, task.brief));
    const page = { ...frame, complete };
    const site = isSite(layout) && intent.files.length <= 1 && (await asSite(page, main, task, thread));
    return { agenda: agendaWith(site || page), tests };
  }
  // Under the user's own check, nothing says how a function is called.
  const used = layout?.entry && isSettled ? undefined : layout;
  const harness = skill.harness && {
    path: skill.harness,
    text: readUserText(join(dirname(skill.path), skill.harness)),
  };
  const tests = harness && !isSettled ? new ProgramTests(task, thread, main, harness, used) : undefined;
  await tests?.gather();
  const frame = used && frameOf(used, main, task.brief, tests?.settings());
  const modules =
    frame?.isFunction && mostFiles > 1
      ? await planModules({ path: main, frame, skill }, mostFiles, task, thread)
      : undefined;
  return { agenda: modules ?? agendaWith(frame), tests };
}
