import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { servePool } from "../bench/pool.js";
import { say, scratch, serve } from "./support/harness.js";

test("a later run gets the same replies in the same order, and the model is asked only for the rest", async () => {
  const model = await serve({ replies: (_, index) => say(`#${index}`) });
  const file = join(scratch(), "pool.jsonl");
  const run = async (prompts) => {
    const pool = await servePool(file, model.url, 0);
    onTestFinished(() => void pool.close());
    const replies = [];
    for (const content of prompts) {
      const body = JSON.stringify({ messages: [{ role: "user", content }], stream: true });
      const reply = await fetch(`http://127.0.0.1:${pool.address().port}/v1/chat/completions`, {
        method: "POST",
        body,
      });
      replies.push(/#\d/.exec(await reply.text())[0]);
    }
    return replies;
  };
  expect(await run(["a", "b", "a"])).toEqual(["#0", "#1", "#2"]);
  expect(await run(["a", "a", "a", "c", "b"])).toEqual(["#0", "#2", "#3", "#4", "#1"]);
});
