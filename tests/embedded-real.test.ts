import { join, resolve } from "node:path";
import { describe, expect, it } from "vitest";
import { dialectOf } from "../core/model/embedded/dialect.js";
import { EmbeddedModel } from "../core/model/embedded/index.js";
import { openRuntime } from "../core/model/embedded/runtime.js";
import { type ChatMessage, type ModelIO, type ModelRequest, OverflowError, type Reply } from "../core/model/model.js";
import type { ToolSpec } from "../tools/tool.js";

const gguf = process.env.BRIEFSMITH_TEST_GGUF;
const WRITE: ToolSpec = {
  name: "write_file",
  description: "Create a file.",
  parameters: {
    type: "object",
    properties: { path: { type: "string" }, content: { type: "string" }, overwrite: { type: "boolean" } },
    required: ["path", "content"],
  },
};

describe.runIf(gguf)("a real model", { timeout: 600_000 }, () => {
  const home = process.env.BRIEFSMITH_HOME ?? join(import.meta.dirname, "..");
  const options = { model: resolve(gguf ?? ""), window: 512, home };
  const model = new EmbeddedModel(options);
  const quiet: ModelIO = { signal: new AbortController().signal, emit: () => {} };
  const user = (content: string): ChatMessage[] => [{ role: "user", content }];
  const ask = (request: Partial<ModelRequest>, io = quiet): Promise<Reply> =>
    model.send(
      model.encode({
        messages: [],
        tools: [],
        mustCall: false,
        maxTokens: 200,
        thinkingTokens: 0,
        temperature: 0,
        ...request,
      }),
      io,
    );

  it("calls a tool, then answers from its cache", async () => {
    const messages = user("Write hello.py that prints Hello");
    const first = await ask({ messages, tools: [WRITE], mustCall: true });
    expect(JSON.parse(first.calls[0]?.arguments ?? "")).toMatchObject({ path: "hello.py" });
    const tool_calls = first.calls.map((call) => ({ id: call.id, type: "function" as const, function: call }));
    messages.push({ role: "assistant", content: "", tool_calls }, { role: "tool", content: "Wrote hello.py" });
    const second = await ask({ messages, tools: [WRITE] });
    expect(second).toMatchObject({ finish: "stop", calls: [] });
    const { prompt_tokens = 0, completion_tokens = 0 } = first.usage ?? {};
    expect(second.usage?.cached_tokens).toBe(prompt_tokens + completion_tokens - 1);
  });

  it("returns no call that was cut off", async () => {
    const reply = await ask({ messages: user("Write a.py"), tools: [WRITE], mustCall: true, maxTokens: 9 });
    expect(reply).toMatchObject({ finish: "length", calls: [], usage: { completion_tokens: 9 } });
  });

  it("refuses a prompt that does not fit, and stops at the end of the window", async () => {
    const padded = (words: number): ChatMessage[] => user(`${"so ".repeat(words)}tell a long story.`);
    const call = { tools: [WRITE], mustCall: true };
    const error = await ask({ ...call, messages: padded(600) }).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(OverflowError);
    const reply = await ask({ ...call, messages: padded(600 - (error.promptTokens - 500)) });
    expect(reply).toMatchObject({ finish: "length", usage: { prompt_tokens: 500, completion_tokens: 12 } });
  });

  it("serves requests in turn, and goes on after an abort", async () => {
    const controller = new AbortController();
    const aborting: ModelIO = {
      signal: controller.signal,
      emit: ({ type }) => type === "text" && controller.abort(new Error("enough")),
    };
    const request = { messages: user("Tell a story."), maxTokens: 8 };
    const [aborted, next] = await Promise.allSettled([ask(request, aborting), ask(request)]);
    expect(aborted).toMatchObject({ reason: { message: "enough" } });
    expect(next).toMatchObject({ value: { finish: "length" } });
  });

  it.each(["tools", "<function= <parameter="])("has a grammar that fits the schema under %s", async (template) => {
    const dialect = dialectOf(template);
    const { llama } = await openRuntime(options, quiet);
    const grammar = await llama.createGrammar({ grammar: dialect.grammar([WRITE]) });
    const accepts = (input: Record<string, unknown>): boolean =>
      (grammar as { _testText(text: string): boolean })._testText(dialect.write("write_file", input));
    expect(accepts({ path: "a", content: '<<p>"é"</p>\n</param\\' })).toBe(true);
    expect(accepts({ path: "a", content: "", overwrite: true })).toBe(true);
    expect(accepts({ path: "a" })).toBe(false);
    expect(accepts({ path: "a", content: "", overwrite: "yes" })).toBe(false);
  });
});
