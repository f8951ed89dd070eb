import fc from "fast-check";
import { expect, test } from "vitest";
import { defineTool, LLMConfig, ToolCallingAgent, z } from "../index.js";
import { setUp } from "./support/harness.js";

const filler = (size) => "word ".repeat(size);
const size = fc.oneof(fc.nat(30), fc.nat(900));
const turn = fc.oneof(
  {
    weight: 6,
    arbitrary: fc.record({ said: fc.nat(40), calls: fc.array(fc.tuple(size, size), { minLength: 1, maxLength: 4 }) }),
  },
  { weight: 1, arbitrary: fc.constantFrom("answer", "length", "empty") },
);
const summary = fc.constantFrom("Short.", "", filler(2000));

/** The order that Mistral's template demands, with every call answered at once. */
function expectWellFormed(messages) {
  let open = [];
  let expected = "user";
  expect(messages[0]).toEqual({ role: "system", content: "THE RULES" });
  for (const { role, tool_calls, tool_call_id } of messages.slice(1)) {
    if (role === "tool") expect(tool_call_id).toBe(open.shift());
    else expect(open).toEqual([]);
    if (tool_calls) open = tool_calls.map(({ id }) => id);
    if (tool_calls || role === "tool") continue;
    expect(role).toBe(expected);
    expected = role === "user" ? "assistant" : "user";
  }
  expect(open).toEqual([]);
  expect(messages.at(-1).role).not.toBe("assistant");
}

test("for any history, compaction keeps the tail verbatim, calls paired, and the brief and rules intact", async () => {
  await setUp();
  let compactions = 0;
  const echo = defineTool({
    name: "echo",
    description: "Echo",
    schema: z.object({ n: z.int(), size: z.int() }),
    run: ({ n, size }) => `${n} ${filler(size)}`,
  });
  await fc.assert(
    fc.asyncProperty(
      fc.array(turn, { maxLength: 25, size: "max" }),
      fc.nat(7),
      fc.constantFrom(1024, 2048, 4096),
      summary,
      async (turns, keep, window, summarised) => {
        const left = [...turns];
        let brief = "";
        let n = 0;
        const model = {
          open: async () => ({ provider: "test", model: "test", window, window_source: "server", native_tools: true }),
          encode: (request) => ({ ...request }),
          async send({ messages, purpose, tools }) {
            const reply = { content: "", reasoning: "", calls: [], finish: "stop" };
            expect(tools).toHaveLength(purpose === "summary" ? 0 : 1);
            if (purpose === "summary") return { ...reply, content: summarised };
            expectWellFormed(messages);
            expect(messages.filter(({ role, content }) => role === "user" && content.startsWith(brief))).toHaveLength(
              1,
            );
            const next = left.shift() ?? "answer";
            if (typeof next === "string")
              return { ...reply, ...{ answer: { content: "Done." }, length: { finish: "length" } }[next] };
            const calls = next.calls.map(([pad, size]) => ({
              id: "",
              name: "echo",
              arguments: JSON.stringify({ n: n++, size, pad: filler(pad) }),
            }));
            return { ...reply, content: filler(next.said), calls };
          },
        };
        let history = [];
        let kept = [];
        const onEvent = (event) => {
          if (event.type === "message") history.push(event.message.content);
          if (event.type === "tool_result" && event.name === "echo") history.push(event.result.output);
          if (event.type === "compaction") {
            compactions++;
            expect(event.tokens_after).toBeLessThan(event.tokens_before);
            kept = history.slice(history.length - event.kept);
            history = [event.lead, ...kept];
          }
          if (event.type === "tool_result" && event.name === "summarize_history") {
            expect(
              event.result.messages
                .slice(2)
                .map(({ content }) => content)
                .filter((content) => content !== "OK."),
            ).toEqual(kept);
          }
          if (event.type === "request") expect(event.tokens).toBeLessThan(window);
        };
        const agent = new ToolCallingAgent(LLMConfig.load({ keep_last_messages: keep }), {
          model,
          system: "THE RULES",
          tools: [echo],
        });
        for (let task = 0; task === 0 || left.length > 0; task++) {
          brief = `BRIEF ${task}: do it.`;
          await (task ? agent.followUp(brief, { onEvent }) : agent.run(brief, { onEvent }));
        }
      },
    ),
    { numRuns: 100 },
  );
  expect(compactions).toBeGreaterThan(200);
});
