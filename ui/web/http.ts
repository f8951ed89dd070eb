import type { IncomingMessage, ServerResponse } from "node:http";
import type * as z from "zod";
import { NoSandboxError } from "../../core/project/permissions.js";
import { messageOf, ToolError, UsageError } from "../../helpers/errors.js";
import { firstSentence } from "../../helpers/words.js";
import type { Html } from "../views/html.js";

const MOST_BODY_BYTES = 1 << 20;

/** A refusal, with the status that says what kind. */
export class HttpError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** Any error, in the words of this interface. */
export function refusalOf(error: unknown): HttpError {
  if (error instanceof HttpError) return error;
  if (error instanceof NoSandboxError) {
    const fix = "Or start briefsmith serve again with --sandbox off, to run them unconfined.";
    return new HttpError(400, new NoSandboxError(error.problem, fix).message);
  }
  // The sentences after the first are advice for a model.
  if (error instanceof ToolError) return new HttpError(404, firstSentence(error.message));
  return new HttpError(error instanceof UsageError ? 400 : 500, messageOf(error));
}

export async function readJson<Schema extends z.ZodObject>(
  request: IncomingMessage,
  schema: Schema,
): Promise<z.output<Schema>> {
  const text = await readBody(request);
  let value: unknown;
  try {
    value = JSON.parse(text || "{}");
  } catch (error) {
    throw new HttpError(400, `The body is not JSON: ${messageOf(error)}.`);
  }
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues.map((issue) =>
    issue.code === "unrecognized_keys"
      ? `A request cannot set ${issue.keys.join(", ")}: it takes only ${Object.keys(schema.shape).join(", ")}.`
      : `${issue.path.join(".") || "The body"}: ${issue.message}.`,
  );
  throw new HttpError(400, problems.slice(0, 3).join(" "));
}

function readBody(request: IncomingMessage): Promise<string> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let bytes = 0;
    const refuse = (): void =>
      reject(new HttpError(413, "The request is over 1 MB. Put the details in a file of the workspace."));
    if (Number(request.headers["content-length"]) > MOST_BODY_BYTES) refuse();
    // The rest is read and dropped: closing on a client that is still sending would lose it the answer.
    request.on("data", (chunk: Buffer) => {
      bytes += chunk.length;
      if (bytes > MOST_BODY_BYTES) refuse();
      else chunks.push(chunk);
    });
    request.on("end", () => resolve(Buffer.concat(chunks).toString()));
    request.on("error", reject);
  });
}

export function sendJson(response: ServerResponse, value: object, status = 200): void {
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(value));
}

/** A whole document, and the content security policy that it needs. */
export interface Page {
  body: Html;
  policy: string;
}

export function sendPage(response: ServerResponse, { body, policy }: Page): void {
  response.writeHead(200, { "content-type": "text/html; charset=utf-8", "content-security-policy": policy });
  response.end(body.markup);
}
