import type { Api } from "./api.js";
import { byId } from "./dom.js";
import type { Tab } from "./tab.js";

/** The list of sessions. The function that it returns brings the list up to date. */
export function createSessions(tab: Tab, api: Api, open: (session: number) => void): () => Promise<void> {
  const list = byId("sessions");
  const format = new Intl.DateTimeFormat([], { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit" });
  let shown = "";

  return async () => {
    // If the server is gone, the conversation says so, and the old list stays.
    const { markup } = await api.get<{ markup: string }>("/pane/sessions").catch(() => ({ markup: shown }));
    const focused = list.querySelector<HTMLElement>(":focus")?.dataset.session;
    if (markup !== shown) list.innerHTML = markup;
    shown = markup;
    for (const time of list.querySelectorAll("time"))
      if (Date.parse(time.dateTime)) time.textContent = `· ${format.format(new Date(time.dateTime))}`;
    for (const button of list.querySelectorAll("button")) {
      const session = Number(button.dataset.session);
      button.ariaCurrent = String(session === tab.state.session);
      button.onclick = () => open(session);
      if (button.dataset.session === focused) button.focus();
    }
  };
}
