#!/usr/bin/env node
import { text } from "node:stream/consumers";
import { CoderAgent } from "../../core/agent.js";
import { requireBrief } from "../../core/conversation.js";
import { configure } from "./configure.js";
import { main } from "./main.js";
import { consent, watch } from "./watch.js";

await main(async ({ words, flags }) => {
  const brief = words.length > 0 || process.stdin.isTTY ? words.join(" ") : (await text(process.stdin)).trim();
  requireBrief(brief);
  const agent = new CoderAgent(await configure(flags), consent());
  return watch(flags, (options) => agent.buildProject(brief, options));
});
