import { join, resolve } from "node:path";
import { describe, expect, it } from "vitest";
import { EmbeddedModel } from "../core/model/embedded/index.js";
import { Prompter } from "../core/model/embedded/prompter.js";
import { openRuntime } from "../core/model/embedded/runtime.js";
import { callRules } from "../core/model/families/index.js";
import { textUntil } from "../core/model/grammar.js";
import { type ChatMessage, type ModelIO, type ModelRequest, OverflowError, type Reply } from "../core/model/model.js";
import { callAsWritten, INPUT, TEMPLATES, TOOL } from "./support/templates.js";

const gguf = process.env.BRIEFSMITH_TEST_GGUF;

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

  it("continues a begun reply, and stops at the fence", async () => {
    const begin = `\`\`\`python\ndef add(a, b):${(await model.open(quiet)).joins_indent ? "" : "\n"}`;
    const reply = await ask({ messages: user("Write add(a, b), which returns the sum."), begin, stop: ["\n```"] });
    expect(reply.finish).toBe("stop");
    expect(reply.content).toMatch(/^```python\ndef add\(a, b\):\n +[^`]*return a \+ b[^`]*$/);
  });

  it("makes a choice", async () => {
    const choices = ["a fruit", "a vehicle"];
    expect(choices).toContain((await ask({ messages: user("What is an apple?"), choices })).content);
  });

  it("tells the likeliest first tokens", async () => {
    const begin = "The capital of France is";
    const { likeliest } = await ask({
      messages: user("What is the capital of France?"),
      begin,
      maxTokens: 1,
      likeliest: 3,
    });
    expect(likeliest.map(({ token }) => token.trim())).toEqual(["Paris", expect.any(String), expect.any(String)]);
    expect([likeliest[0].logprob < 0, likeliest[1].logprob < likeliest[0].logprob]).toEqual([true, true]);
  });

  it("reads only what its cache lacks, in one conversation or across two", async () => {
    const messages = user(`${"so ".repeat(50)}say hello.`);
    const first = await ask({ messages });
    const { prompt_tokens = 0, completion_tokens = 0 } = first.usage ?? {};
    messages.push({ role: "assistant", content: first.content }, ...user("Again."));
    const second = await ask({ messages, maxTokens: 1 });
    expect(second.usage?.cached_tokens).toBe(prompt_tokens + completion_tokens - 1);
    const other = await ask({ messages: user(`${"so ".repeat(50)}say goodbye.`), maxTokens: 1 });
    expect(other.usage?.cached_tokens).toBeGreaterThan(prompt_tokens - 15);
  });

  it("finds a prompt again after another has taken its place, and answers it alike", async () => {
    const request = { messages: user(`${"well ".repeat(150)}name a colour.`), maxTokens: 8 };
    const first = await ask(request);
    await ask({ messages: user("Say hello."), maxTokens: 1 });
    const again = await ask(request);
    expect(again.usage.prompt_tokens - again.usage.cached_tokens).toBeLessThan(5);
    expect(again.content).toBe(first.content);
  });

  it("writes the same while it guesses ahead as token by token, also after a stop inside a guess", async () => {
    const lines = [1, 2, 3, 4, 5].map((n) => `totals[${n}] = totals.get(customer, 0) + amount * ${n}\n`);
    const request = { messages: user("Go on."), begin: `${lines.slice(0, 3).join("")}totals`, maxTokens: 30 };
    const stopped = await ask({ ...request, stop: ["customer"] });
    const guessed = await ask(request);
    // Nothing is guessed while the odds of each token are wanted.
    const plain = await ask({ ...request, likeliest: 1 });
    expect(stopped.content).toBe(`${lines.slice(0, 3).join("")}totals[4] = totals.get(`);
    expect(guessed.content).toContain(lines[3]);
    expect([guessed.content, guessed.usage.completion_tokens]).toEqual([plain.content, 30]);
  });

  it("writes no token that is forbidden", async () => {
    const { comment_tokens } = await model.open(quiet);
    const request = { messages: user("Go on."), begin: "a = 1 # one\nb = 2 # two\nc = 3", maxTokens: 1 };
    expect((await ask(request)).content).toMatch(/3 #$/);
    expect((await ask({ ...request, forbidden: [comment_tokens[" #"]] })).content).not.toMatch(/3 #$/);
  });

  it("writes another draft each time when it is hot", async () => {
    const request = { messages: user("Tell a story."), maxTokens: 16, temperature: 1.5 };
    const drafts = [await ask(request), await ask(request), await ask(request)];
    expect(new Set(drafts.map(({ content }) => content)).size).toBeGreaterThan(1);
  });

  it("keeps a control token in a message as plain text", async () => {
    const { model: loaded } = await openRuntime(options, quiet);
    const prompt = (content: string): number[] =>
      new Prompter(loaded).prompt({ messages: user(content), tools: [] }, false).tokens;
    const text = `a${loaded.tokens.eosString}b`;
    const ends = (tokens: number[]): number => tokens.filter((token) => loaded.isEogToken(token)).length;
    expect(ends(prompt(text))).toBe(ends(prompt("ab")));
    expect(loaded.detokenize(prompt(text), true)).toContain(text);
  });

  it("refuses a prompt that does not fit, and stops at the end of the window", async () => {
    const padded = (words: number): ChatMessage[] => user(`${"so ".repeat(words)}tell a long story.`);
    const begin = "Once upon a";
    const error = await ask({ messages: padded(600) }).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(OverflowError);
    const reply = await ask({ messages: padded(600 - (error.promptTokens - 505)), begin });
    expect(reply).toMatchObject({ finish: "length", usage: { prompt_tokens: 508, completion_tokens: 4 } });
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

  it.each(TEMPLATES)(
    "has a grammar that takes a call as $file writes it, and no call that breaks the schema",
    async (template) => {
      const { syntax } = template.family;
      const { llama } = await openRuntime(options, quiet);
      const accepts = async (root: string, text: string): Promise<boolean> => {
        const grammar = await llama.createGrammar({ grammar: `root ::= ${root}\n${callRules(syntax, [TOOL])}` });
        return (grammar as { _testText(text: string): boolean })._testText(text);
      };
      const body = (input: object): string => callAsWritten(template, input).slice(syntax.opening.length);
      expect(await accepts("call", body(INPUT))).toBe(true);
      expect(await accepts("call", body({ path: "a", content: "" }))).toBe(true);
      expect(await accepts("call", body({ path: "a" }))).toBe(false);
      expect(await accepts("call", body({ path: "a", content: "", append: "yes" }))).toBe(false);
      if (!template.family.callsInText) return;
      const free = `prose\n${textUntil("prose", syntax.opening, "call")}`;
      expect(await accepts(free, "If a <b, no call.")).toBe(true);
      expect(await accepts(free, `So: ${syntax.opening}${body(INPUT)}`)).toBe(true);
      expect(await accepts(free, `${syntax.opening}${body(INPUT)} And more.`)).toBe(false);
    },
  );
});
