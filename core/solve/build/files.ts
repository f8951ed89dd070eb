import { existsSync } from "node:fs";

import { join } from "node:path";
import { isTest } from "../../check/test-files.js";
import type { Skill } from "../../context-loader.js";
import type { Intent } from "../../events.js";
import type { Agenda, Frame, Target } from "../assignment.js";
import { isCode, languageOf } from "../languages.js";

/** The file that a skill's project starts from: the brief's name for it, or else the skill's own. */
export function mainFileOf({ writes }: Skill, { files }: Intent): string | undefined {
  const alike = files.filter((path) => writes && languageOf(path) === languageOf(writes) && !isTest(path));
  return alike.find((path) => path === writes) ?? alike[0] ?? writes;
}

/** Names a new project's files. Nothing, if neither the brief nor a skill does. */
export function filesToWrite(intent: Intent, skill?: Skill, frame?: Frame): Agenda | undefined {
  const main = skill && mainFileOf(skill, intent);
  const isInStarter = (path: string): boolean => skill?.starter !== undefined && existsSync(join(skill.starter, path));
  const wanted = [...intent.files.filter((path) => path === main || !isInStarter(path)), ...(main ? [main] : [])];
  const paths = [...new Set(wanted)].sort((a, b) => Number(isTest(a)) - Number(isTest(b)));
  const newFiles = paths.map((path): Target => {
    const isAlike = main !== undefined && languageOf(path) === languageOf(main);
    // Each page of a site needs the frame, but only one file of a program does.
    const isFramed = path === main || !isCode(path);
    return {
      kind: "file",
      path,
      ...(isAlike && { imports: skill?.imports, isFromSkill: !isTest(path), ...(isFramed && { frame }) }),
    };
  });
  return newFiles.length > 0
    ? { turns: newFiles.map((target) => [target]), newFiles, isMending: false, related: [] }
    : undefined;
}
