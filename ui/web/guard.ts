import { createHash, createHmac, randomBytes, timingSafeEqual } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { HttpError } from "./http.js";

/** On every response. A page replaces the policy with its own. */
export const SAFE_HEADERS = new Map([
  ["cache-control", "no-store"],
  ["content-security-policy", "default-src 'none'; frame-ancestors 'none'"],
  ["cross-origin-opener-policy", "same-origin"],
  ["cross-origin-resource-policy", "same-origin"],
  ["referrer-policy", "no-referrer"],
  ["x-content-type-options", "nosniff"],
]);

const newSecret = (): string => randomBytes(24).toString("base64url");

/** Decides who may talk to the server. There is no cookie, since a browser would send it to every local port. */
export class Guard {
  readonly token = newSecret();
  /** Stands for the token once, on a browser's command line, which other users of the machine can read. */
  readonly ticket = newSecret();
  private isTicketUsed = false;

  /** The Host stops a site whose name was pointed at this machine, and the Origin any other site. */
  requireLocal({ headers: { host, origin }, socket }: IncomingMessage): void {
    const ours = ["127.0.0.1", "localhost"].map((name) => new URL(`http://${name}:${socket.localPort}`).host);
    if (!host || !ours.includes(host)) throw new HttpError(403, `This server answers only as ${ours.join(" or ")}.`);
    if (origin !== undefined && origin !== `http://${host}`)
      throw new HttpError(403, "This server takes no requests from other pages.");
  }

  requireToken({ headers }: IncomingMessage, query: URLSearchParams): void {
    const bearer = /^Bearer (.+)$/i.exec(headers.authorization ?? "")?.[1];
    requireSecret(bearer ?? query.get("token"), this.token);
  }

  redeemTicket(query: URLSearchParams): void {
    requireSecret(this.isTicketUsed ? null : query.get("ticket"), this.ticket);
    this.isTicketUsed = true;
  }

  /** A previewed page can learn its own address, so that holds a key to this one page and not the token. */
  previewAddress(id: string, path: string): string {
    return `/preview?${new URLSearchParams({ id, path, key: this.previewKey(id, path) })}`;
  }

  requirePreviewKey(query: URLSearchParams): void {
    requireSecret(query.get("key"), this.previewKey(query.get("id"), query.get("path")));
  }

  private previewKey(id: string | null, path: string | null): string {
    return createHmac("sha256", this.token)
      .update(JSON.stringify([id, path]))
      .digest("base64url");
  }
}

function requireSecret(given: string | null, secret: string): void {
  const digest = (text: string): Buffer => createHash("sha256").update(text).digest();
  if (!timingSafeEqual(digest(given ?? ""), digest(secret)))
    throw new HttpError(401, "The token is missing or out of date. Open the URL that briefsmith serve printed.");
}
