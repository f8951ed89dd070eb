import { Queue } from "../../../helpers/queue.js";
import { callingOf, canThink, familyOf } from "../families/index.js";
import {
  type Model,
  type ModelInfo,
  type ModelIO,
  type ModelRequest,
  OverflowError,
  type Reply,
  type RequestBody,
  TransientError,
} from "../model.js";
import type { Provider } from "../providers.js";
import { sizeOf } from "../size.js";
import { ChatCompletions } from "./chat-completions.js";
import { discover } from "./discovery.js";
import { CrowdedError } from "./failures.js";
import { Ollama } from "./ollama.js";
import { type Endpoint, Transport } from "./transport.js";

const ASSUMED_WINDOW = 4096;

export interface ServerOptions extends Endpoint {
  provider?: Provider;
  model?: string;
  window?: number;
}

/** A model behind an HTTP server. */
export class ServerModel implements Model {
  private readonly transport: Transport;
  private protocol: ChatCompletions | Ollama;
  private info: ModelInfo | undefined;
  /** Set once the server has shown that it cannot hold several requests. */
  private turns: Queue | undefined;

  constructor(private readonly options: ServerOptions) {
    this.transport = new Transport(options);
    this.protocol = new ChatCompletions(this.transport, options.provider ?? "", options.model ?? "");
  }

  async open(io: ModelIO): Promise<ModelInfo> {
    const wanted = this.options.window;
    let found = await discover(this.transport, this.options, io);
    const { provider, model, template } = found;
    const family = familyOf(model, template);
    const ollama = provider === "ollama" ? new Ollama(this.transport, model, family) : undefined;
    if (ollama) found = { ...found, ...(await ollama.load(wanted, io)) };
    const isHosted = provider === "openai" || provider === "huggingface";
    const size = isHosted ? { is_large: true, is_small: false } : sizeOf(model, found.parameters);
    const takesVariables = provider === "vllm" || template !== undefined;
    const calling = callingOf(family, { parsesCalls: found.parsesCalls, takesVariables });
    const served = { family, areCallsInText: calling === "in text", isSmall: size.is_small };
    this.protocol = ollama ?? new ChatCompletions(this.transport, provider, model, served);
    const window = Math.min(wanted ?? found.window ?? ASSUMED_WINDOW, found.window ?? Infinity);
    const tell = (message: string): void => io.emit({ type: "notice", kind: "window", message });
    if (wanted && window < wanted)
      tell(`A window of ${wanted} tokens is not available: the server gives ${window}, so that is used.`);
    if (!wanted && !found.window)
      tell(`The server does not tell its window, so ${window} tokens are assumed. Set it with --context.`);
    this.info = {
      provider,
      model,
      window,
      window_source: window === found.window ? "server" : wanted ? "setting" : "assumed",
      family: family?.name,
      native_tools: calling !== "tags",
      can_begin: ["llama.cpp", "ollama", "vllm"].includes(provider),
      joins_indent: found.joinsIndent,
      comment_tokens: found.commentTokens,
      can_think: found.canThink ?? (!template || (family ? canThink(family, template) : /think/i.test(template))),
      ...size,
      slots: found.slots,
    };
    return this.info;
  }

  encode(request: ModelRequest): RequestBody {
    return this.protocol.encode(request);
  }

  async send(body: RequestBody, io: ModelIO): Promise<Reply> {
    const { turns } = this;
    const send = (): Promise<Reply> => this.protocol.send(body, io);
    try {
      return await (turns ? turns.run(io.signal, send) : send());
    } catch (error) {
      if (!(error instanceof CrowdedError)) throw error;
      if (turns) throw new OverflowError(error.message);
      this.turns ??= new Queue();
      if (this.info) this.info.slots = 1;
      throw new TransientError(`${error.message} Its slots share one window, so requests now go one at a time.`);
    }
  }
}
