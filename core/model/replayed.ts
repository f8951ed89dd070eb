import type { LoggedEvent } from "../events.js";
import type { Model, ModelInfo, ModelIO, ModelRequest, Reply, RequestBody } from "./model.js";

const NO_SUMMARY: Reply = { content: "", reasoning: "", calls: [], finish: "stop" };

/** Gives the replies that a log recorded, in order. No model runs. */
export class ReplayedModel implements Model {
  private replies = new Map<string, Reply[]>();
  private readonly info: ModelInfo;

  /** `onExhausted` is called when the loop asks for more than the record holds, and has to abort the run. */
  constructor(
    recorded: ModelInfo,
    private readonly onExhausted: () => Promise<void>,
  ) {
    this.info = { ...recorded, provider: "a recording", window_source: "server" };
  }

  /** Queues one run's replies, each passed through `adapt`. */
  load(events: Iterable<LoggedEvent>, adapt: (reply: Reply) => Reply): void {
    this.replies = new Map();
    for (const event of events) {
      if (event.type !== "reply" || event.discarded) continue;
      const key = `${event.thread ?? ""} ${event.purpose}`;
      const reply = adapt({ ...event.reply, usage: event.estimated ? undefined : event.reply.usage });
      if (!this.replies.get(key)?.push(reply)) this.replies.set(key, [reply]);
    }
    // Whether a task starts with drafts is the record's to say.
    this.info.tool_training = !this.replies.has("draft 1 step");
  }

  get isSpent(): boolean {
    return [...this.replies].every(([key, replies]) => replies.length === 0 || key.endsWith("summary"));
  }

  async open(): Promise<ModelInfo> {
    return this.info;
  }

  encode({ messages, thread = "", purpose }: ModelRequest): RequestBody {
    return { messages, thread, purpose };
  }

  async send({ thread, purpose }: RequestBody, { signal, emit }: ModelIO): Promise<Reply> {
    const reply = this.replies.get(`${thread} ${purpose}`)?.shift();
    if (!reply && purpose === "step") await this.onExhausted();
    signal.throwIfAborted();
    if (reply?.reasoning) emit({ type: "reasoning", text: reply.reasoning });
    if (reply?.content) emit({ type: "text", text: reply.content });
    return reply ?? NO_SUMMARY;
  }
}
