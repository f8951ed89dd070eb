import { someOf } from "../../helpers/words.js";
import { amount, Html, html } from "./html.js";
import type { InlinedPage } from "./inline-page.js";
import { note } from "./parts.js";

const SANDBOX = "allow-scripts allow-forms";
const POLICY =
  "default-src 'none'; script-src 'unsafe-inline' 'unsafe-eval' data:; style-src 'unsafe-inline' data:; " +
  "img-src data: blob:; font-src data:; form-action 'none'";

/** The base keeps `#` links inside the frame. A sandboxed page has no storage, so it gets some that lasts as it does. */
const PRELUDE = `<!doctype html><base href="about:srcdoc"><script>
for (const name of ["localStorage", "sessionStorage"]) {
  const items = new Map();
  Object.defineProperty(window, name, { value: {
    getItem: (key) => items.get(String(key)) ?? null,
    setItem: (key, value) => void items.set(String(key), String(value)),
    removeItem: (key) => void items.delete(String(key)),
    clear: () => items.clear(),
    key: (index) => [...items.keys()][index] ?? null,
    get length() { return items.size; },
  } });
}</script>`;

/** A page in a sandboxed frame. Its scripts run, but can fetch nothing and cannot reach the page around them. */
export function previewView(path: string, { source, leftOut }: InlinedPage, height = 440): Html {
  // A page's own policy cannot stop it from navigating to another site. That of a frame around it can.
  const { markup } = html`<!doctype html><meta http-equiv="Content-Security-Policy" content="${new Html(POLICY)}">
<style>body { margin: 0 } iframe { display: block; width: 100%; height: 100vh; border: 0 }</style>
<iframe title="${path}" sandbox="${SANDBOX}" srcdoc="${PRELUDE + source}"></iframe>`;
  const frame = html`<iframe title="${path}" sandbox="${SANDBOX}" style="height:${amount(height)}px" srcdoc="${markup}"></iframe>`;
  const missing = leftOut.length > 0 && note("warn", `Not loaded: ${someOf(leftOut)}`);
  return html`<div class="bs-card"><div class="bs-bar"><b>${path}</b><small>sandboxed preview</small></div>${frame}</div>${missing}`;
}
