import type { ToolSpec } from "../../../tools/tool.js";
import type { ChatMessage } from "../model.js";

const INPUT = { path: "morning.py", content: 'print("Good morning")\n' };

const EXAMPLE: ChatMessage[] = [
  { role: "user", content: "Write morning.py that prints Good morning" },
  {
    role: "assistant",
    content: "",
    tool_calls: [
      { id: "example", type: "function", function: { name: "write_file", arguments: JSON.stringify(INPUT) } },
    ],
  },
  { role: "tool", content: "Wrote morning.py" },
  { role: "assistant", content: "I wrote morning.py." },
];

/**
 * Puts one worked exchange before the conversation. Told only in words how to call a tool, a model
 * without tool training picks one at random, and then echoes the result instead of answering.
 */
export function withExample(messages: readonly ChatMessage[], tools: readonly ToolSpec[]): readonly ChatMessage[] {
  const properties = tools.find(({ name }) => name === "write_file")?.parameters.properties;
  if (!properties?.path || !properties.content) return messages;
  return messages.toSpliced(messages[0]?.role === "system" ? 1 : 0, 0, ...EXAMPLE);
}
