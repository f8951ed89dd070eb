export const PROVIDERS = [
  "embedded",
  "llama.cpp",
  "ollama",
  "lmstudio",
  "vllm",
  "localai",
  "openai",
  "huggingface",
] as const;
export type Provider = (typeof PROVIDERS)[number];

export const DEFAULT_EMBEDDED_MODEL = "bartowski/Qwen_Qwen3.5-4B-GGUF:Q4_K_M";
export const DEFAULT_LOCAL_WINDOW = 8192;

export const PRESETS: Record<Exclude<Provider, "embedded">, { url: string; keyVariable?: string }> = {
  "llama.cpp": { url: "http://127.0.0.1:8080/v1" },
  ollama: { url: "http://127.0.0.1:11434/v1" },
  lmstudio: { url: "http://127.0.0.1:1234/v1" },
  vllm: { url: "http://127.0.0.1:8000/v1" },
  localai: { url: "http://127.0.0.1:8080/v1" },
  openai: { url: "https://api.openai.com/v1", keyVariable: "OPENAI_API_KEY" },
  huggingface: { url: "https://router.huggingface.co/v1", keyVariable: "HF_TOKEN" },
};

/** The hosted service that a URL belongs to, if any. */
export function hostedProvider(url: string): "openai" | "huggingface" | undefined {
  return (["openai", "huggingface"] as const).find((name) => new URL(PRESETS[name].url).origin === new URL(url).origin);
}
