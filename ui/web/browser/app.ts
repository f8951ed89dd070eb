import type { ConversationPane } from "../panes.js";
import { connect } from "./api.js";
import { createComposer } from "./composer.js";
import { byId } from "./dom.js";
import { createFiles } from "./files.js";
import { createLayout } from "./layout.js";
import { createSessions } from "./sessions.js";
import { claimTab } from "./tab.js";

// The page's script. It puts the page together, and keeps it in step with the server by asking for what is new.

const [RUNNING_MS, HIDDEN_MS, IDLE_MS, FILES_MS] = [100, 1000, 2500, 1000];
const [scroll, rows, live, offline] = [byId("scroll"), byId("rows"), byId("live"), byId("offline")];
const tab = await claimTab();
const api = connect(tab);
const files = createFiles(tab, api);
const layout = createLayout(tab, () => {
  follow();
  void files.refresh();
  if (tab.state.pane === "sessions") void listSessions();
});
const composer = createComposer(tab, api, () => {
  isFollowing = true;
  return sync();
});
const listSessions = createSessions(tab, api, open);

let last: ConversationPane | undefined;
let [asked, filesAt, timer] = [0, 0, 0];
/** The newest row stays in view until the reader scrolls away from it. */
let isFollowing = true;
let followedTo = 0;

function follow(): void {
  if (!isFollowing) return;
  scroll.scrollTop = scroll.scrollHeight;
  followedTo = scroll.scrollTop;
}

function draw(pane: ConversationPane): void {
  const hasTurned = pane.state !== last?.state || pane.session !== last.session;
  if (pane.session !== tab.state.session) tab.save({ session: pane.session });
  document.body.dataset.state = pane.state;
  if (hasTurned || pane.hasWorkspace !== last?.hasWorkspace) layout.setHasFolder(pane.hasWorkspace);
  rows.insertAdjacentHTML("beforeend", pane.rows);
  if (pane.live !== last?.live) live.innerHTML = pane.live;
  composer.show(pane);
  if (pane.rows || pane.live !== last?.live) follow();
  const brief = rows.querySelector(".bs-brief")?.textContent?.slice(0, 60);
  document.title = `${pane.state === "running" ? "● " : ""}${brief ? `${brief} · ` : ""}Briefsmith`;
  const isSettled = pane.state !== "running" && pane.state !== "elsewhere";
  if (pane.rows || hasTurned) files.touch(isSettled);
  if (!pane.hasMore && (isSettled || Date.now() - filesAt > FILES_MS)) {
    filesAt = Date.now();
    void files.refresh();
  }
  if (hasTurned || (isSettled && pane.rows && !pane.hasMore)) void listSessions();
  last = pane;
}

/** Only the answer to the latest question is drawn, so rows are never doubled or put in another conversation. */
async function sync(): Promise<void> {
  const turn = ++asked;
  clearTimeout(timer);
  const pane = await api
    .get<ConversationPane>("/pane/conversation", { cursor: last?.cursor ?? "0" })
    .catch((error: Error) => error);
  if (turn !== asked) return;
  const problem = pane instanceof Error ? pane.message : "";
  if (offline.textContent !== problem) offline.textContent = problem;
  if (!(pane instanceof Error)) draw(pane);
  const isRunning = !problem && last?.state === "running";
  if (!problem && last?.hasMore) void sync();
  else if (isRunning) timer = window.setTimeout(sync, document.hidden ? HIDDEN_MS : RUNNING_MS);
  else if (!document.hidden) timer = window.setTimeout(sync, IDLE_MS);
}

/** Leaves any run going: it stays in the list of sessions. */
async function open(session?: number): Promise<void> {
  try {
    const id = await api.open(session);
    tab.save({ id, session, skills: undefined, strategy: undefined, file: undefined, page: undefined });
    [last, isFollowing] = [undefined, true];
    rows.replaceChildren();
    files.clear();
    composer.report();
    document.body.classList.remove("has-folder");
    void sync();
  } catch (error) {
    composer.report(error as Error);
  }
  layout.show("conversation");
  if (session === undefined) composer.focus();
}

scroll.onscroll = () => {
  if (scroll.scrollHeight - scroll.scrollTop - scroll.clientHeight < 24) isFollowing = true;
  else if (scroll.scrollTop < followedTo) isFollowing = false;
};
const resizes = new ResizeObserver(follow);
for (const element of [scroll, rows]) resizes.observe(element);
addEventListener("focus", listSessions);
byId("new").onclick = () => open();
addEventListener("keydown", (event) => {
  const isTyping = event.target instanceof HTMLTextAreaElement;
  // On a Mac, Alt+N types a tilde, and then its key is not "n".
  if (event.altKey && !event.ctrlKey && event.key === "n") void open();
  else if (event.key === "/" && !isTyping) {
    layout.show("conversation");
    composer.focus();
  } else return;
  event.preventDefault();
});
document.addEventListener("visibilitychange", () => {
  if (document.hidden) return;
  void sync();
  void listSessions();
});
await sync();
