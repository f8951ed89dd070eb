import { type AgentEvent, isStreaming } from "../../core/events.js";
import { type Html, html } from "../views/html.js";
import { LivePanel } from "../views/live-panel.js";
import { Groups } from "./groups.js";

/** What a run is in the middle of: a panel for each thread that waits for a reply or a result. The log has the rest. */
export class Activity {
  private readonly groups = new Groups();
  private readonly panels = new Map<string | undefined, LivePanel>();
  /** Shown when no thread waits, as while a model loads or a check runs. */
  private between = new LivePanel();

  feed(event: AgentEvent): void {
    const { thread } = event;
    if (isStreaming(event)) {
      (this.panels.get(thread) ?? this.panels.get(undefined) ?? this.between).feed(event);
      return;
    }
    for (const { events } of this.groups.add(event)) this.panels.delete(events[0]?.thread);
    if (this.groups.open.has(thread)) {
      const panel = this.panels.get(thread) ?? new LivePanel();
      this.panels.set(thread, panel);
      panel.feed(event);
    } else {
      this.between = new LivePanel();
      this.between.feed({ ...event, type: "progress", label: "working" });
    }
  }

  render(): Html {
    const panels = this.panels.size > 0 ? [...this.panels.values()] : [this.between];
    return html`${panels.map((panel) => panel.render())}`;
  }
}
