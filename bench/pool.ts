import { hash } from "node:crypto";
import { once } from "node:events";
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import { text } from "node:stream/consumers";

interface Recording {
  /** The hash of the request. */
  request: string;
  /** As much of the reply as had come when the client stopped reading. */
  stream: string;
}

/**
 * Stands before a model server and keeps its replies in a file. The first time that a request comes, it gets the first
 * reply that is kept for it, and so on; only when those run out is the model asked. So two runs that ask alike get the
 * same drafts, and the second costs the model only what it asks differently. Start it afresh for each run.
 */
export async function servePool(file: string, modelUrl: string, port: number): Promise<Server> {
  const unused = new Map<string, string[]>();
  for (const line of existsSync(file) ? readFileSync(file, "utf8").split("\n").filter(Boolean) : []) {
    const { request, stream } = JSON.parse(line) as Recording;
    unused.set(request, [...(unused.get(request) ?? []), stream]);
  }
  const answer = async (incoming: IncomingMessage, response: ServerResponse): Promise<void> => {
    const { method, url = "" } = incoming;
    const body = method === "POST" ? await text(incoming) : undefined;
    const request = hash("sha256", `${url} ${body}`);
    const kept = unused.get(request)?.shift();
    if (kept) return void response.writeHead(200, { "content-type": "text/event-stream" }).end(kept);
    const left = new AbortController();
    response.on("close", () => left.abort());
    const reply = await fetch(new URL(modelUrl).origin + url, { method, body, signal: left.signal });
    const type = reply.headers.get("content-type") ?? "";
    response.writeHead(reply.status, { "content-type": type });
    let stream = "";
    try {
      for await (const piece of reply.body?.pipeThrough(new TextDecoderStream()) ?? []) {
        stream += piece;
        response.write(piece);
      }
    } catch (error) {
      if (!left.signal.aborted) throw error;
    }
    if (reply.ok && type.includes("event-stream")) appendFileSync(file, `${JSON.stringify({ request, stream })}\n`);
    response.end();
  };
  const server = createServer((incoming, response) => void answer(incoming, response).catch(() => response.destroy()));
  await once(server.listen(port, "127.0.0.1"), "listening");
  return server;
}
