import { CoderAgent } from "./core/agent.js";
import { configure } from "./ui/cli/configure.js";
import { main } from "./ui/cli/main.js";
import { consent, watch } from "./ui/cli/watch.js";

const SAMPLE =
  "Write wordcount.py, which prints how many lines and words the file named on its command line has, and a unit test for it.";

await main(async ({ words, flags }) => {
  const agent = new CoderAgent(await configure(flags), consent());
  return watch(flags, (options) => agent.buildProject(words.length > 0 ? words.join(" ") : SAMPLE, options));
}, '  npm start -- "BRIEF"   build a new project, or work in --workspace; with no brief, a sample');
