import { basename, resolve } from "node:path";
import { findSession } from "../../../core/records/read.js";
import { writeReport } from "../../report/index.js";
import { loadConfig } from "../configure.js";
import type { Invocation } from "../flags.js";
import { printResult } from "../main.js";

export async function report({ words: [session = ""], flags }: Invocation): Promise<number> {
  const config = loadConfig(flags);
  const output = resolve(flags.output ?? `${basename(findSession(config, session))}.html`);
  await writeReport(config, session, output);
  printResult(flags, { output }, () => output);
  return 0;
}
