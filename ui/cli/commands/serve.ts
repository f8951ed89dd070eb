import { spawn } from "node:child_process";
import { once } from "node:events";
import type { LLMConfig } from "../../../core/config.js";
import { EXIT_CODES } from "../../../core/outcome.js";
import { codeOf, UsageError } from "../../../helpers/errors.js";
import { count } from "../../../helpers/words.js";
import { canAsk } from "../../terminal/ask.js";
import { startWebServer, type WebServer } from "../../web/server.js";
import { configure } from "../configure.js";
import { type Invocation, wholeNumber } from "../flags.js";
import { printResult } from "../main.js";
import { interruptible } from "../watch.js";

const DEFAULT_PORT = 7420;

export async function serve({ flags }: Invocation): Promise<number> {
  const port = wholeNumber("port", flags.port, 0);
  if (port && port > 65535) throw new UsageError(`--port takes a number up to 65535, not ${port}.`);
  const config = await configure(flags);
  return interruptible(async (signal) => {
    const server = await listen(config, port);
    const { url, token } = server;
    printResult(flags, { url, token }, () => url);
    if (!flags.quiet) console.error("Whoever has this URL can run the agent as you. Ctrl-C stops it.");
    if (canAsk() && !flags.quiet && !flags.json) openBrowser(server.ticketUrl);
    if (!signal.aborted) await once(signal, "abort");
    const cancelled = await server.close();
    if (cancelled === 0) return 0;
    console.error(`Cancelled ${count(cancelled, "run")}. Files and logs are intact.`);
    return EXIT_CODES.cancelled;
  });
}

async function listen(config: LLMConfig, port: number | undefined): Promise<WebServer> {
  try {
    return await startWebServer(config, port ?? DEFAULT_PORT);
  } catch (error) {
    const cause = { EADDRINUSE: "is taken", EACCES: "is not open to this user" }[codeOf(error) ?? ""];
    if (!cause) throw error;
    if (port !== undefined)
      throw new UsageError(`Port ${port} ${cause}. Choose another --port, or 0 for any free one.`);
    console.error(`Port ${DEFAULT_PORT} ${cause}, so another is used.`);
    return startWebServer(config, 0);
  }
}

/** The URL is printed anyway, so a failure here needs no word. */
function openBrowser(url: string): void {
  const { DISPLAY, WAYLAND_DISPLAY, SSH_CONNECTION, BROWSER } = process.env;
  if (SSH_CONNECTION || BROWSER === "none") return;
  const openers: Record<string, string[]> = { darwin: ["open"], win32: ["rundll32", "url.dll,FileProtocolHandler"] };
  const [program, ...args] = openers[process.platform] ?? (DISPLAY || WAYLAND_DISPLAY ? ["xdg-open"] : []);
  if (!program) return;
  spawn(program, [...args, url], { stdio: "ignore", detached: true })
    .on("error", () => undefined)
    .unref();
}
