import { posix } from "node:path";
import { EnvHttpProxyAgent, fetch, type Response } from "undici";
import * as z from "zod";

export interface HubFile {
  path: string;
  size: number;
  sha256?: string;
}

const REFUSALS: Record<number, string> = {
  401: "there is no such repository, or it needs a valid HF_TOKEN",
  403: "access was refused. Behind a filter, set HTTPS_PROXY or HF_ENDPOINT; a gated model needs HF_TOKEN",
  404: "there is no such repository or file",
  429: "too many requests; try again later",
};

const Listing = z.array(
  z.object({ path: z.string(), size: z.number().default(0), lfs: z.object({ oid: z.string() }).nullish() }),
);

/** One repository on Hugging Face, or on the mirror that HF_ENDPOINT names. */
export class Hub {
  private readonly endpoint = (process.env.HF_ENDPOINT || "https://huggingface.co").replace(/\/+$/, "");
  private dispatcher?: EnvHttpProxyAgent;

  constructor(private readonly repo: string) {}

  async list(signal: AbortSignal): Promise<HubFile[]> {
    const response = await this.get(`api/models/${this.repo}/tree/main?recursive=true`, {}, signal);
    const listing = Listing.safeParse(await response.json().catch(() => undefined));
    if (!listing.success) throw new Error(`${this.host} did not answer with a list of files`);
    return listing.data.map(({ path, size, lfs }) => ({ path, size, sha256: lfs?.oid }));
  }

  /** The status is 206 if the body starts at `offset`, and 200 if it is the whole file. */
  read(file: HubFile, offset: number, signal: AbortSignal): Promise<Response> {
    const path = file.path.split(posix.sep).map(encodeURIComponent).join("/");
    return this.get(`${this.repo}/resolve/main/${path}`, offset > 0 ? { range: `bytes=${offset}-` } : {}, signal);
  }

  async close(): Promise<void> {
    await this.dispatcher?.destroy();
  }

  private get host(): string {
    return new URL(this.endpoint).host;
  }

  private async get(path: string, headers: Record<string, string>, signal: AbortSignal): Promise<Response> {
    if (!URL.canParse(this.endpoint)) throw new Error(`HF_ENDPOINT is not a URL: ${this.endpoint}`);
    const token = process.env.HF_TOKEN;
    this.dispatcher ??= new EnvHttpProxyAgent();
    // fetch drops the token when a redirect leads to another origin.
    const response = await fetch(`${this.endpoint}/${path}`, {
      headers: { ...headers, ...(token && { authorization: `Bearer ${token}` }) },
      dispatcher: this.dispatcher,
      signal,
    });
    if (response.ok) return response;
    const refusal = REFUSALS[response.status];
    throw new Error(`${this.host} answered ${response.status}${refusal ? ` (${refusal})` : ""}`);
  }
}
