import type { EventOf } from "../../core/events.js";
import { applyDelta } from "../../core/request-delta.js";
import { Html, html } from "../views/html.js";
import { mark } from "../views/parts.js";

/** Runs in the page. It rebuilds a request when its row is opened, and only ever sets text. */
export const REQUEST_SCRIPT = `
const applyDelta = ${applyDelta};
let links;
document.addEventListener("toggle", ({ target }) => {
  if (!target.dataset.request || !target.open) return;
  links ??= JSON.parse(document.getElementById("requests").textContent);
  const deltas = [];
  for (let link = links[target.dataset.request]; link; link = links[link.after]) deltas.push(link.delta);
  let text;
  try {
    text = JSON.stringify(deltas.reduceRight((body, delta) => applyDelta(body, delta), undefined), null, 2);
  } catch {
    text = "The log's record of this request is damaged.";
  }
  const escaped = (character) => "\\\\u" + character.charCodeAt(0).toString(16).padStart(4, "0");
  target.querySelector("pre").textContent = text.replace(/[\\u007f-\\u009f\\u202a-\\u202e\\u2066-\\u2069]/g, escaped);
}, true);
`;

/** Every request of a session as a change to an earlier one, which keeps the page linear in size. */
export class RequestChains {
  private readonly links: string[] = [];
  private readonly latest = new Map<string, number>();

  add({ thread, purpose, delta }: EventOf<"request">): void {
    const chain = JSON.stringify([thread, purpose]);
    this.links.push(JSON.stringify({ after: this.latest.get(chain), delta }).replaceAll("<", "\\u003c"));
    this.latest.set(chain, this.links.length - 1);
  }

  render(): Html {
    return new Html(`<script type="application/json" id="requests">[${this.links.join(",")}]</script>`);
  }
}

export function requestView(ordinal: number): Html {
  return html`<details data-request="${ordinal}"><summary>${mark("dim")}<span class="bs-gist">exact request</span></summary><div class="bs-body"><pre>This needs JavaScript.</pre></div></details>`;
}
