import { ServerError, UsageError, unknownName } from "../../../helpers/errors.js";
import { someOf } from "../../../helpers/words.js";
import { joinsIndent } from "../beginning.js";
import { type CommentTokens, commentTokens } from "../comment-marks.js";
import type { ModelIO } from "../model.js";
import type { Provider } from "../providers.js";
import { type Transport, UnreachableError } from "./transport.js";

/** What a server says of itself. Ollama's window is settled when its model loads. */
export interface Discovery {
  provider: Provider | "openai-compatible";
  model: string;
  window?: number;
  /** The chat template, where the server shows it. */
  template?: string;
  parsesCalls?: boolean;
  joinsIndent?: boolean;
  commentTokens?: CommentTokens;
  canThink?: boolean;
  parameters?: number;
  /** How many requests it serves at once. */
  slots?: number;
}

interface Listed {
  id: string;
  owned_by?: string;
  meta?: { n_ctx?: number; n_params?: number };
  max_model_len?: number;
  context_length?: number;
  providers?: { provider: string; context_length?: number }[];
}

interface Props {
  default_generation_settings?: { n_ctx?: number };
  total_slots?: number;
  chat_template?: string;
  chat_template_caps?: { supports_tool_calls?: boolean };
}

interface StudioModels {
  models?: { key?: string; loaded_instances?: { id?: string; config?: { context_length?: number } }[] }[];
}

/** Servers are told apart by the shape of their answers: LM Studio says 200 to any route. */
export async function discover(
  transport: Transport,
  { provider, model: named }: { provider?: Provider; model?: string },
  { signal, emit }: ModelIO,
): Promise<Discovery> {
  const { url } = transport.endpoint;
  const route = <T>(path: string, body?: object): Promise<T | undefined> =>
    transport.ask<T>(transport.root + path, signal, body).catch(() => undefined);
  const mayBe = (name: Provider): boolean => (provider ?? name) === name;
  // Asked at once, since llama-server is the commonest.
  const firstProps = mayBe("llama.cpp") ? route<Props>("/props") : undefined;
  const list = await transport.ask<{ data?: Listed[] | null }>(`${url}/models`, signal).catch((error: unknown) => {
    throw error instanceof UnreachableError ? new ServerError(error.message) : error;
  });
  const listed = Array.isArray(list?.data)
    ? list.data.filter(({ id }) => typeof id === "string" && !/embed/i.test(id))
    : [];
  const ids = listed.map(({ id }) => id);
  if (!named && (provider === "openai" || provider === "huggingface")) {
    throw new UsageError(`${provider} serves many models. Name one with --model, or model in the settings.`);
  }
  const model = named ?? ids[0] ?? "default";
  if (!named && ids.length > 1) {
    emit({
      type: "notice",
      kind: "setup",
      message: `Using ${model}, the first of ${someOf(ids, 4)}. Choose with --model.`,
    });
  }
  const exact = listed.find(({ id }) => id === model || id === `${model}:latest` || id === model.split(":")[0]);
  const entry = exact ?? (listed.length === 1 ? listed[0] : undefined);

  if (provider === "huggingface") {
    // A suffix names a host, or a way to pick one, such as `:fastest`. Any of them may then answer.
    const all = entry?.providers ?? [];
    const chosen = all.filter((host) => model.endsWith(`:${host.provider}`));
    const hosts = chosen.length > 0 ? chosen : all;
    const windows = hosts.flatMap((host) => host.context_length ?? []);
    return { provider, model, window: windows.length ? Math.min(...windows) : undefined, slots: 4 };
  }
  // Unlike a gateway, vLLM answers to no name that it does not list.
  if (!entry && listed.some((each) => each.max_model_len)) throw new ServerError(unknownName("model", model, ids));
  if (entry?.max_model_len) return { provider: provider ?? "vllm", model, window: entry.max_model_len, slots: 4 };
  if (mayBe("llama.cpp")) {
    let props = await firstProps;
    if (props?.default_generation_settings?.n_ctx === 0)
      props = await route(`/props?model=${encodeURIComponent(model)}`);
    const window = props?.default_generation_settings?.n_ctx || entry?.meta?.n_ctx;
    const { chat_template: template, chat_template_caps: caps, total_slots: slots } = props ?? {};
    const [parsesCalls, parameters] = [caps?.supports_tool_calls, entry?.meta?.n_params];
    const tokenize = async (content: string): Promise<number[] | undefined> =>
      (await route<{ tokens?: number[] }>("/tokenize", { model, content }))?.tokens;
    const [joins, marks] =
      template === undefined ? [] : await Promise.all([joinsIndent(tokenize), commentTokens(tokenize)]);
    const tokens = { joinsIndent: joins ?? false, commentTokens: marks };
    if (window) return { provider: "llama.cpp", model, window, template, ...tokens, parsesCalls, parameters, slots };
  }
  const [studio, localai, ollama] = await Promise.all([
    mayBe("lmstudio") ? route<StudioModels>("/api/v1/models") : undefined,
    mayBe("localai") ? route<{ error?: unknown }>("/.well-known/localai.json") : undefined,
    mayBe("ollama") ? route<{ models?: unknown }>("/api/ps") : undefined,
  ]);
  if (Array.isArray(studio?.models) && studio.models.some(({ loaded_instances }) => loaded_instances)) {
    const loaded = studio.models.flatMap(({ key, loaded_instances = [] }) =>
      loaded_instances.map((each) => ({ key, ...each })),
    );
    const instance = named ? loaded.find(({ id, key }) => id === named || key === named) : loaded[0];
    return { provider: "lmstudio", model: instance?.id ?? model, window: instance?.config?.context_length };
  }
  if (provider === "localai" || (localai && !localai.error && !("data" in localai))) {
    const shown = await route<{ model_info?: Record<string, number> }>("/api/show", { model });
    return { provider: "localai", model, window: shown?.model_info?.["general.context_length"] };
  }
  if (Array.isArray(ollama?.models)) {
    if (list && ids.length === 0)
      throw new ServerError(`Ollama at ${url} has no model. Get one with: ollama pull qwen3.5:4b`);
    if (ids.length && !ids.includes(model) && !ids.includes(`${model}:latest`)) {
      throw new ServerError(`${unknownName("Ollama model", model, ids)} To get it: ollama pull ${model}`);
    }
    return { provider: "ollama", model };
  }
  // A URL that is called Ollama but lacks its routes is a gateway, which speaks only the common protocol.
  const kind = provider === undefined || provider === "ollama" ? "openai-compatible" : provider;
  return { provider: kind, model, window: entry?.context_length, slots: provider === "openai" ? 4 : undefined };
}
