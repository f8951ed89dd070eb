import type { Settings } from "../settings.js";
import { direct } from "./direct.js";
import type { Strategy } from "./stage.js";

/** Only the strategy in use is loaded. */
export const STRATEGIES: Record<Settings["strategy"], () => Promise<Strategy>> = {
  direct: async () => direct,
  plan: async () => (await import("./plan.js")).plan,
  review: async () => (await import("./review.js")).review,
  selftest: async () => (await import("./selftest.js")).selftest,
  delegate: async () => (await import("./delegate.js")).delegate,
};
