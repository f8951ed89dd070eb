import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import type { TokenUsage } from "../../core/model/model.js";
import { workOf } from "../../core/outcome.js";
import type { Solver } from "../solver.js";

const TIMINGS = /"timings":(\{[^{}]*\})/g;

/**
 * Counts an agent's work from llama-server's own figures, by standing between the two. As with Briefsmith, the reply
 * that passes the limit is not used. It is cut short there, so that a reply which runs on is not held against the agent.
 */
export function metered(solver: Solver): Solver {
  return async (attempt) => {
    const { config, signal, workLimit = Infinity } = attempt;
    const server = new URL(config.base_url ?? "");
    const used: TokenUsage = { prompt_tokens: 0, cached_tokens: 0, completion_tokens: 0 };
    const spent = new AbortController();
    const stop = AbortSignal.any([signal, spent.signal]);
    const relay = async (request: IncomingMessage, response: ServerResponse): Promise<void> => {
      const { method, url = "" } = request;
      const most = Math.floor(workLimit - workOf(used)) + 1;
      const body = method === "POST" ? capped(await text(request), most) : undefined;
      const reply = await fetch(server.origin + url, { method, body, signal: stop });
      response.writeHead(reply.status, { "content-type": reply.headers.get("content-type") ?? "" });
      const before = { ...used };
      let unread = "";
      for await (const piece of reply.body?.pipeThrough(new TextDecoderStream()) ?? []) {
        // A server may give its figures after each token, and the latest cover the whole reply.
        const [, timings] = [...(unread + piece).matchAll(TIMINGS)].at(-1) ?? [];
        unread = (unread + piece).split("\n").at(-1) ?? "";
        if (timings) Object.assign(used, withTimings(before, timings));
        if (workOf(used) > workLimit) spent.abort();
        stop.throwIfAborted();
        response.write(piece);
      }
      response.end();
    };
    const meter = createServer((request, response) => void relay(request, response).catch(() => response.destroy()));
    await once(meter.listen(0, "127.0.0.1"), "listening");
    const base_url = `http://127.0.0.1:${(meter.address() as AddressInfo).port}${server.pathname}`;
    try {
      const solution = await solver({ ...attempt, config: { ...config, base_url }, signal: stop });
      return {
        ...solution,
        ...(spent.signal.aborted && { status: "out of work" }),
        tokens_in: used.prompt_tokens,
        tokens_cached: used.cached_tokens,
        tokens_out: used.completion_tokens,
      };
    } finally {
      spent.abort();
      meter.closeAllConnections();
      meter.close();
    }
  };
}

function capped(body: string, most: number): string {
  const { max_tokens = most, max_completion_tokens = most, ...rest } = JSON.parse(body) as Record<string, number>;
  return JSON.stringify({ ...rest, max_tokens: Math.min(most, max_tokens, max_completion_tokens) });
}

function withTimings(usage: TokenUsage, timings: string): TokenUsage {
  const { prompt_n = 0, cache_n = 0, predicted_n = 0 } = JSON.parse(timings) as Record<string, number>;
  return {
    prompt_tokens: usage.prompt_tokens + prompt_n + cache_n,
    cached_tokens: usage.cached_tokens + cache_n,
    completion_tokens: usage.completion_tokens + predicted_n,
  };
}
