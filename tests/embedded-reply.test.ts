import { describe, expect, it } from "vitest";
import { Decoder } from "../core/model/embedded/decoder.js";
import { type ReplyPlan, type TextSource, writeReply } from "../core/model/embedded/reply.js";
import { ENOUGH_THOUGHT, thoughtTagsOf } from "../core/model/families/index.js";
import { qwen3 } from "../core/model/families/qwen3.js";
import { qwen35 } from "../core/model/families/qwen3-5.js";
import { valueRule } from "../core/model/grammar.js";
import type { Reply } from "../core/model/model.js";
import { Queue } from "../helpers/queue.js";
import type { ToolSpec } from "../tools/tool.js";

const WRITE: ToolSpec = {
  name: "write_file",
  description: "Create a file.",
  parameters: {
    type: "object",
    properties: { path: { type: "string" }, content: { type: "string" }, append: { type: "boolean" } },
    required: ["path", "content"],
  },
};

/** Plays pieces of text as a model's tokens. `transcript` is what the engine's cache would hold. */
async function play(
  pieces: string[],
  plan: Partial<ReplyPlan> = {},
  ending: Reply["finish"] = "stop",
): Promise<Reply & { transcript: string; streamed: string }> {
  const taken: string[] = [];
  const source: TextSource = {
    get usage() {
      return { prompt_tokens: 0, cached_tokens: 0, completion_tokens: taken.length };
    },
    insert: (text) => void (source.finish || taken.push(text)),
    replaceLast: (text) => void taken.splice(-1, 1, text),
    async *generate() {
      for (let piece = pieces.shift(); piece !== undefined; piece = pieces.shift()) {
        taken.push(piece);
        yield piece;
      }
      source.finish = ending;
    },
  };
  let streamed = "";
  const reply = await writeReply(
    source,
    {
      syntax: qwen35.syntax,
      thought: thoughtTagsOf(qwen35),
      tools: [WRITE],
      mustCall: false,
      thinkingTokens: 0,
      ...plan,
    },
    {
      signal: new AbortController().signal,
      emit(event) {
        if (event.type === "text") streamed += event.text;
      },
    },
  );
  return { ...reply, transcript: taken.join(""), streamed };
}

const input = { path: "12", content: '\n  a "b",\n</function>\n</tool_call>}\n</tool_call>\n', append: true };
const parameters = Object.entries(input).map(([key, value]) => `<parameter=${key}>\n${value}\n</parameter>\n`);

describe.each([
  [qwen35.name, qwen35, `\n<function=write_file>\n${parameters.join("")}</function>\n</tool_call>`],
  [qwen3.name, qwen3, `\n{"name": "write_file", "arguments": ${JSON.stringify(input)}}\n</tool_call>`],
])("a call of %s", (_, { syntax }, body) => {
  it("is read exactly, and kept out of the text", async () => {
    const reply = await play([..."If a < b:\n\n<tool_call", ">\n", ...body], { syntax });
    expect(reply.calls.map((call) => JSON.parse(call.arguments))).toEqual([input]);
    expect(reply).toMatchObject({ content: "If a < b:", streamed: "If a < b:\n\n", finish: "stop" });
  });

  it("is begun for the model when one is required", async () => {
    expect((await play([...body], { syntax, mustCall: true })).transcript).toBe(`<tool_call>${body}`);
  });

  it("is dropped when cut off", async () => {
    const reply = await play([...body.slice(0, -3)], { syntax, mustCall: true }, "length");
    expect(reply).toMatchObject({ calls: [], finish: "length" });
  });
});

it("ends a thought at its budget with closing words, and then begins the answer", async () => {
  const plan = { thinkingTokens: 2, begin: "```py\n", stop: ["\n```"] };
  const reply = await play(["Let", " me", "x = `1`", "\n`", "``\n", "This sets x."], plan);
  expect(reply).toMatchObject({ content: "```py\nx = `1`", streamed: "```py\nx = `1`", finish: "stop" });
  expect(reply.transcript).toBe(`Let me${ENOUGH_THOUGHT}</think>\n\n\`\`\`py\nx = \`1\`\n\`\`\``);
});

it("keeps a checkpoint at the end of the system turn, which later ones cannot push out", async () => {
  const checkpoints = [];
  const sequence = {
    needsCheckpoints: true,
    nextTokenIndex: 0,
    tokenMeter: { usedInputTokens: 0 },
    adaptStateToTokens: async () => {},
    async evaluateWithoutGeneratingNewTokens({ length }) {
      this.nextTokenIndex += length;
    },
    takeCheckpoint: async () => void checkpoints.push(sequence.nextTokenIndex),
    _takeNamedCheckpoint: async (name) => void checkpoints.push([name, sequence.nextTokenIndex]),
  };
  const io = { signal: new AbortController().signal, emit: () => {} };
  await new Decoder({ sequence, window: 999 }, Array(300).fill(1), { temperature: 0, maxTokens: 9 }, io).readPrompt(
    150,
  );
  expect(checkpoints).toEqual([["system", 150], 292]);
});

it("treats a call as text when there are no tools", async () => {
  expect(await play(["<tool_call>", "x"], { tools: [] })).toMatchObject({ content: "<tool_call>x", calls: [] });
});

it("lets the grammar leave out optional properties", () => {
  const properties = { a: { type: "integer" }, b: { type: "boolean" } };
  const [a, b] = [String.raw`"\"a\": " integer`, String.raw`"\"b\": " boolean`];
  expect(valueRule({ properties, required: ["b"] })).toBe(`"{" (${b} (", " ${a})?) "}"`);
  expect(valueRule({ properties })).toBe(`"{" (${a} (", " ${b})? | ${b})? "}"`);
});

it("lets a waiting request be aborted while another runs", async () => {
  const queue = new Queue();
  const waiting = new AbortController();
  void queue.run(new AbortController().signal, () => new Promise(() => {}));
  const second = queue.run(waiting.signal, async () => "ran");
  waiting.abort(new Error("enough"));
  await expect(second).rejects.toThrow("enough");
});
