import { ServerError } from "../../../helpers/errors.js";
import type { ToolSpec } from "../../../tools/tool.js";
import { joinsIndent } from "../beginning.js";
import { commentTokens } from "../comment-marks.js";
import { callingOf, canThink, samplingOf, thoughtTagsOf } from "../families/index.js";
import {
  type ChatMessage,
  type Model,
  type ModelInfo,
  type ModelIO,
  type ModelRequest,
  OverflowError,
  type Reply,
  type RequestBody,
} from "../model.js";
import { sizeOf } from "../size.js";
import { Decoder } from "./decoder.js";
import { failAs } from "./failure.js";
import { Prompter } from "./prompter.js";
import { writeReply } from "./reply.js";
import { openRuntime, type Runtime } from "./runtime.js";

export interface EmbeddedOptions {
  /** The absolute path of a .gguf file, or a Hugging Face id: `user/repo` or `user/repo:QUANT`. Else the default. */
  model?: string;
  window: number;
  /** The folder that holds `engine/` and `models/`. */
  home: string;
}

interface EmbeddedBody extends RequestBody {
  model: string;
  messages: ChatMessage[];
  tools?: { type: "function"; function: ToolSpec }[];
  tool_choice?: "required";
  begin?: string;
  stop?: readonly string[];
  forbidden?: readonly number[];
  choices?: readonly string[];
  likeliest?: number;
  max_tokens: number;
  thinking_tokens: number;
  temperature: number;
}

/** Runs a GGUF model inside this process, with node-llama-cpp. */
export class EmbeddedModel implements Model {
  private runtime?: Runtime;
  private prompter?: Prompter;

  constructor(private readonly options: EmbeddedOptions) {}

  async open(io: ModelIO): Promise<ModelInfo> {
    const { window: asked } = this.options;
    const { runtime, prompter } = await this.load(io);
    const { name: model, window } = runtime;
    const { family, source } = prompter;
    if (window < asked) {
      const message = `The window is ${window} tokens, not ${asked}: the model was trained on no more.`;
      io.emit({ type: "notice", kind: "window", message });
    }
    const window_source = window < asked ? "server" : "setting";
    return {
      provider: "embedded",
      model,
      window,
      window_source,
      family: family?.name,
      native_tools: callingOf(family, { parsesCalls: family?.syntax !== undefined, takesVariables: true }) !== "tags",
      can_begin: true,
      joins_indent: await joinsIndent((text) => runtime.model.tokenize(text, false)),
      comment_tokens: await commentTokens((text) => runtime.model.tokenize(text, false)),
      can_think: canThink(family, source),
      ...sizeOf(model, runtime.model.fileInsights.totalParameters),
    };
  }

  encode(request: ModelRequest): RequestBody {
    const { messages, tools, mustCall, begin, stop, choices, likeliest, maxTokens, thinkingTokens, temperature } =
      request;
    return {
      model: this.runtime?.name ?? this.options.model ?? "",
      messages,
      ...(tools.length > 0 && {
        tools: tools.map((tool) => ({ type: "function", function: tool })),
        ...(mustCall && { tool_choice: "required" }),
      }),
      ...(begin && { begin }),
      ...(stop && { stop }),
      ...(request.forbidden && { forbidden: request.forbidden }),
      ...(choices && { choices }),
      ...(likeliest && { likeliest }),
      max_tokens: maxTokens,
      thinking_tokens: thinkingTokens,
      temperature,
    } satisfies EmbeddedBody;
  }

  async send(request: RequestBody, io: ModelIO): Promise<Reply> {
    const { messages, begin, stop, forbidden, choices, likeliest, temperature, ...body } = request as EmbeddedBody;
    const { runtime, prompter } = await this.load(io);
    const { family, source } = prompter;
    const tools = body.tools?.map((tool) => tool.function) ?? [];
    if (tools.length > 0 && !family?.syntax) {
      throw new ServerError(
        `The embedded engine knows no call syntax for ${runtime.name}. Set tool_format to auto or text.`,
      );
    }
    const thinkingTokens = canThink(family, source) ? body.thinking_tokens : 0;
    const limits = {
      ...samplingOf(family, thinkingTokens > 0),
      temperature,
      forbidden,
      likeliest,
      maxTokens: body.max_tokens,
    };
    const [syntax, thought, mustCall] = [family?.syntax, thoughtTagsOf(family), body.tool_choice === "required"];

    return runtime.requests.run(io.signal, async () => {
      const prompt = prompter.prompt({ messages, tools }, thinkingTokens > 0);
      const { length } = prompt.tokens;
      if (length >= runtime.window) {
        const message = `The prompt takes ${length} tokens, and the window holds ${runtime.window}.`;
        throw new OverflowError(message, runtime.window, length);
      }
      const decoder = new Decoder(runtime, prompt.tokens, limits, io);
      const plan = { syntax, thought, tools, mustCall, begin, stop, choices, thinkingTokens };
      const reply = await decoder
        .readPrompt(runtime.sequence.needsCheckpoints ? prompt.shared() : 0)
        .then(() => writeReply(decoder, plan, io))
        .catch(failAs("The embedded model failed", io.signal));
      prompter.tokenizer.remember(prompt, decoder.reply);
      return { ...reply, ...(decoder.likeliest && { likeliest: decoder.likeliest }) };
    });
  }

  private async load(io: ModelIO): Promise<{ runtime: Runtime; prompter: Prompter }> {
    this.runtime ??= await openRuntime(this.options, io);
    this.prompter ??= new Prompter(this.runtime.model);
    return { runtime: this.runtime, prompter: this.prompter };
  }
}
