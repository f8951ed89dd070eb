import { ScriptAgent, z } from "../../index.js";
import { say, setUp } from "./harness.js";

export const js = (code) => say(`\`\`\`ts\n${code}\n\`\`\``);

/** Gives each agent, known by its instructions, the next of its own blocks. */
export function byRole(scripts) {
  return ({ messages }) =>
    js(
      Object.entries(scripts)
        .find(([role]) => messages[0].content.includes(role))[1]
        .shift(),
    );
}

export async function scriptLab(script, options = {}, settings = {}) {
  const lab = await setUp(script, settings);
  const agent = new ScriptAgent(lab.config, { onEvent: lab.onEvent, ...options });
  return {
    ...lab,
    agent,
    coder: lab.agent,
    ask: (definition = {}, input = undefined, run = {}) => taskOf(agent, definition)(input, run),
    outputs: () => lab.results().map(({ output }) => output),
  };
}

export function taskOf(agent, definition = {}) {
  return agent.task({ description: "Do it", input: z.unknown(), output: z.unknown(), ...definition });
}
