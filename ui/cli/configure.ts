import { existsSync } from "node:fs";
import { join } from "node:path";
import { type ConfigOverrides, LLMConfig } from "../../core/config.js";
import { canAsk } from "../terminal/ask.js";
import { type Flags, overridesFrom } from "./flags.js";

/** `fallbacks` stand in for flags that were not given. */
export function loadConfig(flags: Flags, fallbacks: ConfigOverrides = {}): LLMConfig {
  const given = Object.entries(overridesFrom(flags)).filter(([, value]) => value !== undefined);
  return LLMConfig.load({ ...fallbacks, ...Object.fromEntries(given) });
}

/** Loads the settings for a run. A first run at a terminal is offered a local server before anything is downloaded. */
export async function configure(flags: Flags): Promise<LLMConfig> {
  const config = loadConfig(flags);
  const hasChosen = config.base_url || config.provider || config.model || existsSync(join(config.home, "models"));
  if (hasChosen || !canAsk()) return config;
  const { offerLocalServer } = await import("./first-run.js");
  await offerLocalServer(config.file);
  return loadConfig(flags);
}
