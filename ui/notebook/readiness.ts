import type { LLMConfig } from "../../core/config.js";
import type { Finding } from "../../core/doctor.js";
import { codeBlock } from "../views/code.js";
import { type Html, html } from "../views/html.js";
import { labelled } from "../views/parts.js";
import { findingsView } from "../views/tables.js";

/** The findings, and for each problem the line of `LLMConfig.load` that gets round it. */
export function readinessView(findings: readonly Finding[], { base_url }: LLMConfig): Html {
  const lines = findings.flatMap(({ topic, state }) => {
    if (topic === "model" && state !== "ok") {
      const why = base_url ? "where your server listens" : "to use a server of yours, with no download";
      return [`base_url: "http://127.0.0.1:11434", // ${why}`, 'model: "NAME", // as the server lists it'];
    }
    if (topic === "window" && state !== "ok") return ["context_window: 8192, // the window that the server really has"];
    if (topic === "context" && state === "failed") return ["context_window: 8192, // if the model can hold that many"];
    if (topic === "sandbox" && state === "failed")
      return ['sandbox: "off", // the model\'s commands then run with your own rights'];
    return [];
  });
  const isBlocked = findings.some(({ state }) => state === "failed");
  const heading = isBlocked
    ? "Not ready. Fix the above, or set this in LLMConfig.load({ … })"
    : "Ready to build. You may want this in LLMConfig.load({ … })";
  const verdict =
    lines.length > 0
      ? labelled(heading, codeBlock(lines.join("\n"), "settings.js"))
      : html`<div class="bs-label">${isBlocked ? "Not ready." : "Ready to build."}</div>`;
  return html`${findingsView(findings)}${verdict}`;
}
