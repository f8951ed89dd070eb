import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { metered } from "../bench/peers/meter.js";

/** An agent that asks three times, of a server that writes up to 100 tokens and gives its figures after every ten. */
async function race(workLimit) {
  const server = createServer(async (request, response) => {
    const most = Math.min(100, (await json(request)).max_tokens);
    for (let written = 10; written < most + 10; written += 10) {
      const timings = { prompt_n: 40, cache_n: 60, predicted_n: Math.min(written, most) };
      response.write(`data: ${JSON.stringify({ timings })}\n\n`);
    }
    response.end("data: [DONE]\n\n");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const replies = [];
  const agent = async ({ config }) => {
    try {
      while (replies.length < 3)
        replies.push(await (await fetch(config.base_url, { method: "POST", body: "{}" })).text());
    } catch {}
    return { status: "done" };
  };
  const config = { base_url: `http://127.0.0.1:${server.address().port}/v1` };
  return { ...(await metered(agent)({ config, workLimit, signal: new AbortController().signal })), replies };
}

test("a peer's work is counted from the last figures of each reply", async () => {
  expect(await race(1000)).toMatchObject({ status: "done", tokens_in: 300, tokens_cached: 180, tokens_out: 300 });
});

test("the reply that passes the limit is cut short, and never reaches the peer whole", async () => {
  const { status, tokens_out, replies } = await race(150);
  expect([status, replies.length]).toEqual(["out of work", 1]);
  expect(tokens_out).toBeLessThanOrEqual(141);
});
