import { existsSync, mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { parseDocument } from "yaml";
import { Transport } from "../../core/model/http/transport.js";
import { PRESETS } from "../../core/model/providers.js";
import { readUserText, writeAtomically } from "../../helpers/files.js";
import { visible } from "../../helpers/words.js";
import { confirm } from "../terminal/ask.js";

const USUAL_URLS = [PRESETS.ollama.url, PRESETS["llama.cpp"].url, PRESETS.lmstudio.url, PRESETS.vllm.url];

/** Offers each server that is running on this machine, and saves the answer in the settings file. */
export async function offerLocalServer(file: string, urls: readonly string[] = USUAL_URLS): Promise<void> {
  const running = (await Promise.all(urls.map(firstModelAt))).flat();
  if (running.length === 0) return;
  let choice: Record<string, string> = { provider: "embedded" };
  for (const { base_url, model } of running) {
    if (!(await confirm(`A server at ${base_url} has ${visible(model)}. Use it instead of downloading a model?`, true)))
      continue;
    choice = { base_url, model };
    break;
  }
  const document = parseDocument(existsSync(file) ? readUserText(file) : "");
  for (const [key, value] of Object.entries(choice)) document.set(key, value);
  mkdirSync(dirname(file), { recursive: true });
  writeAtomically(file, document.toString({ lineWidth: 0 }));
  console.error(`Saved in ${file}.`);
}

async function firstModelAt(base_url: string): Promise<{ base_url: string; model: string }[]> {
  const list = await new Transport({ url: base_url, timeoutS: 2 })
    .ask<{ data?: { id?: string }[] }>(`${base_url}/models`, AbortSignal.timeout(2000))
    .catch(() => undefined);
  const model = Array.isArray(list?.data) ? list.data.find(({ id }) => id && !/embed/i.test(id))?.id : undefined;
  return model ? [{ base_url, model }] : [];
}
