import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Conversation, plainJob } from "../core/conversation.js";
import { Thread } from "../core/history/thread.js";
import { Beginning } from "../core/model/beginning.js";
import { sizeOf } from "../core/model/size.js";
import { chunk, say, setUp } from "./support/harness.js";

const BEGIN = "```python\ndef f(x):\n";
const VLLM = { window: null, routes: { "/v1/models": { data: [{ id: "m", max_model_len: 3000 }] } } };

/** Runs one task that asks for a reply with each of the options. A function among them is given the client. */
async function ask(lab, ...steps) {
  const replies = [];
  lab.conversation ??= new Conversation(lab.config);
  const work = async (run) => {
    const thread = new Thread(run, { system: [], tools: [] });
    thread.emit({ type: "message", message: { role: "user", content: "Go" }, brief: "Go" });
    for (const step of steps) typeof step === "function" ? step(run.client) : replies.push(await thread.next(step));
    return { status: "unverified", reason: "" };
  };
  await lab.conversation.perform(plainJob("Go", work), { onEvent: lab.onEvent });
  return replies;
}

describe("a begun reply", () => {
  const options = { begin: BEGIN, stop: ["\n```"], maxTokens: 50 };

  test.each([
    ["sends the beginning back", {}, say("    return x\n```\nThis returns x.")],
    ["sends only the rest", VLLM, { raw: (response) => response.end(chunk({ content: "    return x" }, "stop")) }],
  ])("is whole when the server %s", async (_, server, reply) => {
    const lab = await setUp({ replies: [reply], ...server });
    expect(await ask(lab, options)).toMatchObject([{ content: `${BEGIN}    return x`, finish: "stop" }]);
    expect(lab.of("text").map(({ text }) => text)).toEqual([`${BEGIN}    return x`]);
    expect(lab.server.requests[0]).toMatchObject({ stop: ["\n```"], max_tokens: 50 });
    expect(lab.server.requests[0].messages.at(-1)).toEqual({ role: "assistant", content: BEGIN });
    expect(lab.server.requests[0].continue_final_message).toBe(server === VLLM || undefined);
  });

  test("is left to the model, with no stop strings, where the server cannot continue one", async () => {
    const lab = await setUp({ replies: [say("Here:\n```\nx\n```")], window: null });
    expect(await ask(lab, options)).toMatchObject([{ content: "Here:\n```\nx\n```" }]);
    expect([lab.server.requests[0].stop, lab.lastSent()]).toEqual([undefined, "Go"]);
  });

  test("leaves its last line break to a model whose tokens join that to the indent", async () => {
    let asked = 0;
    const routes = {
      "/props": { default_generation_settings: { n_ctx: 4096 }, chat_template: "{{ messages }}" },
      "/tokenize": { toJSON: () => ({ tokens: [1, ++asked] }) },
    };
    const lab = await setUp({ replies: [say("\n    return x\n```")], routes });
    expect(await ask(lab, options)).toMatchObject([{ content: `${BEGIN}    return x` }]);
    expect(lab.lastSent()).toBe(BEGIN.trimEnd());
  });

  test("ends at a stop string that starts in its last line break", async () => {
    const lab = await setUp([say("```\nThat was all.")]);
    expect(await ask(lab, options)).toMatchObject([{ content: BEGIN, finish: "stop" }]);
  });

  test("follows a thought, which a server is given back as notes", async () => {
    const lab = await setUp([{ reasoning: "It returns x.", content: "Well, " }, say("    return x\n```")]);
    expect(await ask(lab, { ...options, think: true })).toMatchObject([{ content: `${BEGIN}    return x` }]);
    expect(lab.server.requests.map(({ messages }) => messages.map(({ content }) => content))).toEqual([
      ["Go"],
      [expect.stringMatching(/^Go.*It returns x\./s), BEGIN],
    ]);
  });

  test("streams the same however it is split", () => {
    const rest = "    return x\n";
    fc.assert(
      fc.property(fc.boolean(), fc.integer({ min: 1, max: 30 }), (echoes, size) => {
        const beginning = new Beginning(BEGIN);
        const pieces = ((echoes ? BEGIN : "") + rest).match(new RegExp(`.{1,${size}}`, "gs"));
        expect(pieces.map((piece) => beginning.add(piece)).join("")).toBe(BEGIN + rest);
      }),
    );
  });
});

test.each([
  [{}, "fix", "grammar"],
  [VLLM, '{ "choice": "fix" }', "response_format"],
  [VLLM, "**Fix**.", "response_format"],
])("a choice is constrained, and comes back bare (%#)", async (server, content, field) => {
  const lab = await setUp({ replies: [say(content)], ...server }, { thinking: "on" });
  expect(await ask(lab, { choices: ["ask", "fix"] })).toMatchObject([{ content: "fix" }]);
  expect(JSON.stringify(lab.server.requests[0][field])).toMatch(/ask.*fix/);
  expect(lab.server.requests[0].chat_template_kwargs).toEqual({ enable_thinking: false });
});

test.each([
  ["auto", [0, 320, 320, 0, 0]],
  ["on", [2048, 2048, 2048, 2048, 2048]],
  ["off", [0, 0, 0, 0, 0]],
])("thinking: %s", async (thinking, budgets) => {
  const lab = await setUp({ replies: () => say("Yes."), isSmall: true }, { thinking });
  await ask(lab, {}, { think: true, maxTokens: 10 }, (client) => client.attemptFailed(), {}, { think: false });
  await ask(lab, {});
  expect(lab.server.requests.map((request) => request.reasoning_budget_tokens ?? 0)).toEqual(budgets);
  expect(lab.server.requests[1].max_tokens).toBe(10 + budgets[1]);
});

test("a model that thinks unasked gets room for that on top of a cap", async () => {
  const lab = await setUp([
    { reasoning: "Let me", finish: "length" },
    { reasoning: "Hm.", content: "Yes." },
  ]);
  expect(await ask(lab, { maxTokens: 10 })).toMatchObject([{ content: "Yes." }]);
  expect(lab.server.requests.map(({ max_tokens }) => max_tokens)).toEqual([10, 2058]);
});

test("a model's size is its count of parameters, or else is read from its name", () => {
  const large = ["qwen3:32b", "Qwen3-30B-A3B-Q4_K_M.gguf", "mixtral-8x7B", "gpt-oss-20b"];
  const small = ["Qwen3.5-4B", "qwen3:14b", "gemma-3n-E4B", "model-32bit", "default"];
  expect([...large, ...small].filter((name) => sizeOf(name).is_large)).toEqual(large);
  expect([sizeOf("x", 24e9), sizeOf("4b"), sizeOf("70b", 3e9), sizeOf("x")].map(Object.values)).toEqual([
    [true, false, false],
    [false, true, false],
    [false, true, true],
    [false, false, false],
  ]);
});
