import { clip } from "../../helpers/tokens.js";
import type { Thread } from "../history/thread.js";
import { showFiles } from "../project/attachment.js";
import type { Assignment } from "./assignment.js";
import { choose } from "./choose.js";

const MOST_RULES = 12;
const RULE_TOKENS = 80;
const CODE_SHARE = 0.5;

/**
 * The sentences of the brief that the model finds these files not to keep. Asked for faults in its own words, a small
 * model invents some.
 */
export async function rulesMissed(paths: readonly string[], task: Assignment, thread: Thread): Promise<string[]> {
  const code = (await showFiles(paths, task.workbench, task.run.client.window * CODE_SHARE)).join("\n\n");
  const sentences = task.brief.split(/(?<=[.!?])\s+(?=[^a-z])|\s*\n(?:\s*[-*] )?/).filter((each) => each.trim());
  const missed: string[] = [];
  for (const sentence of sentences.slice(0, MOST_RULES)) {
    const question = `${code}\n\nThe task says: """${clip(sentence, RULE_TOKENS)}"""\n\nDoes the code do that?`;
    const isKept = await choose(thread, question, [
      ["Yes, the code does that", true],
      ["No, the code does not do that", false],
    ]);
    if (!isKept) missed.push(sentence);
  }
  return missed;
}
