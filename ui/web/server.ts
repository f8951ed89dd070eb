import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import type { LLMConfig } from "../../core/config.js";
import { Conversations } from "./conversations.js";
import { Guard, SAFE_HEADERS } from "./guard.js";
import { HttpError, refusalOf, sendJson } from "./http.js";
import { createRoutes } from "./routes.js";

/** How long readers get to take their last events when the server stops. */
const PARTING_MS = 500;

export interface WebServer {
  /** The page, with the token. */
  url: string;
  token: string;
  /** Leads to `url`, once. */
  ticketUrl: string;
  /** Cancels the runs and stops. Returns how many runs there were. */
  close(): Promise<number>;
}

/** Serves the page and the API on loopback. Port 0 takes any free one. */
export async function startWebServer(config: LLMConfig, port: number): Promise<WebServer> {
  const [guard, conversations] = [new Guard(), new Conversations(config)];
  const routes = createRoutes(config, conversations, guard);

  const handle = async (request: IncomingMessage, response: ServerResponse): Promise<void> => {
    for (const [name, value] of SAFE_HEADERS) response.setHeader(name, value);
    guard.requireLocal(request);
    const [, path, search] = /^([^?]*)(.*)/s.exec(request.url ?? "") ?? [];
    const query = new URLSearchParams(search);
    const route = routes.get(`${request.method} ${path}`);
    if (route?.admit) route.admit(query);
    else guard.requireToken(request, query);
    if (!route) throw new HttpError(404, `There is no ${request.method} ${path}.`);
    const result = await route.answer({ request, response, query });
    if (result) sendJson(response, result);
  };
  const server = createServer((request, response) => {
    handle(request, response).catch((error: unknown) => {
      const { status, message } = refusalOf(error);
      if (response.headersSent) response.destroy();
      else if (request.headers.accept?.startsWith("text/html"))
        response.writeHead(status, { "content-type": "text/plain; charset=utf-8" }).end(message);
      else sendJson(response, { error: message }, status);
    });
  });
  await once(server.listen(port, "127.0.0.1"), "listening");

  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    url: `${origin}/?token=${guard.token}`,
    token: guard.token,
    ticketUrl: `${origin}/open?ticket=${guard.ticket}`,
    async close() {
      const cancelled = await conversations.close();
      const impatience = setTimeout(() => server.closeAllConnections(), PARTING_MS);
      await new Promise((resolve) => server.close(resolve));
      clearTimeout(impatience);
      return cancelled;
    },
  };
}
