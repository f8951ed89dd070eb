import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { startWebServer } from "../ui/web/server.js";
import { RECORDED_ANSWER } from "./support/answer.js";
import { expectAccessible, useBrowser } from "./support/browser.js";
import { ATTEMPTS, FAILURE, setUpFailing } from "./support/failing.js";
import { call, chunk, done, put, say, scratch, serve, setUp, shell, start, write } from "./support/harness.js";

const newPage = useBrowser();
const WIDE = { viewport: { width: 1400, height: 900 } };
const until = (read) => expect.poll(read, { timeout: 20_000 });

async function startServe(flags, port = "0") {
  const { child, result, exited } = start(["serve", ...flags, "--port", port]);
  await vi.waitUntil(() => result.stdout.endsWith("\n"), 20_000);
  return { url: result.stdout.trim(), stop: () => child.kill("SIGINT") && exited };
}

async function visit(script, { flags = [], options = WIDE } = {}) {
  const lab = await setUp(script);
  const allFlags = ["--url", lab.server.url, "--no-check", ...flags];
  const web = await startServe(allFlags);
  const tab = await newPage(options);
  await tab.page.goto(web.url);
  return { ...lab, ...tab, ...web, allFlags };
}

/** Serves from this process, which saves starting the command. */
async function visitLab(lab, link = "") {
  const web = await startWebServer(lab.config, 0);
  onTestFinished(() => web.close());
  const { page } = await newPage(WIDE);
  await page.goto(web.url + link);
  return page;
}

async function send(page, brief) {
  await page.locator("#send:enabled").waitFor();
  await page.getByLabel("Brief").fill(brief);
  await page.keyboard.press("Enter");
}

const textOf = (page, selector) => () => page.locator(selector).innerText();
const outcomesOf = (page) => () => page.locator("#rows .bs-outcome .bs-badge").allTextContents();

/** A reply that says its first words and then waits to be told the rest. */
function slowReply(words) {
  const reply = {
    raw(response) {
      response.writeHead(200, { "content-type": "text/event-stream" }).write(chunk({ content: words }));
      reply.finish = (rest) => response.end(`${chunk({ content: rest }, "stop")}data: [DONE]\n\n`);
    },
  };
  return reply;
}

test("builds with a strategy and a skill, shows the model's HTML as text, and browses the files", async () => {
  const markup = '<img src=x onerror="document.title=1"><script>document.title=1</script>';
  const subtasks = ["a", "b"].map((id) => ({ id, task: `Write ${id}`, needs: [], files: [`${id}.txt`] }));
  const slow = slowReply(`Wrote ${markup}`);
  const script = [call("submit_plan", { subtasks }), write("a.txt", "first"), slow, write("b.txt", markup), done, done];
  const { page, server, errors, requests, url } = await visit(script);
  await page.getByLabel("Strategy").selectOption("plan");
  await page.getByLabel("python").check();
  await send(page, `Two files ${markup}`);
  await until(textOf(page, "#live")).toMatch(/subtask a.*Wrote <img/s);
  slow.finish(".");
  await until(outcomesOf(page)).toEqual(["unverified"]);
  await page.locator(".bs-steps > details").evaluate((fold) => fold.setAttribute("open", ""));
  await until(textOf(page, "#rows")).toMatch(/subtask a done.*subtask b done/s);
  expect(server.requests[1].messages[0].content).toMatch(/python/i);

  await page.locator("#listing").getByRole("button", { name: "b.txt" }).click();
  await until(textOf(page, "#file")).toContain(markup);
  expect(await page.locator("img, body script").count()).toBe(1);
  expect(errors).toEqual([]);
  expect(requests.filter((address) => !address.startsWith(new URL(url).origin))).toEqual([]);
});

test("a reload in mid-run loses nothing, and then the run is cancelled, resumed and followed up", async () => {
  const files = Array.from({ length: 15 }, (_, n) => write(`f${n}.txt`, `${n}`));
  const { page, server } = await visit([...files, slowReply("So far"), say("Resumed."), write("more.txt", "m"), done]);
  await send(page, "Many files");
  await until(textOf(page, "#live")).toMatch(/f14\.txt.*So far/s);
  await page.getByLabel("Brief").fill("Add one more");
  const rows = await page.locator("#live").innerHTML();

  await page.reload();
  await until(textOf(page, "#live")).toContain("So far");
  expect(await page.locator("#live").innerHTML()).toBe(rows);
  await page.getByText("Every row so far").click();
  await until(() => page.locator("[data-steps]").getByText("write_file").count()).toBe(15);
  expect(await page.getByLabel("Brief").inputValue()).toBe("Add one more");

  await page.keyboard.press("Escape");
  await until(outcomesOf(page)).toEqual(["cancelled"]);
  await page.getByRole("button", { name: "Resume" }).click();
  await until(outcomesOf(page)).toEqual(["cancelled", "unverified"]);
  await page.getByRole("button", { name: "Follow up" }).click();
  await until(textOf(page, "#listing")).toContain("more.txt");
  expect(JSON.stringify(server.requests.at(-1).messages)).toMatch(/Many files.*Add one more/);
  expect(await page.getByLabel("Brief").inputValue()).toBe("");
});

test("a previewed page runs, but reaches neither the token, the API nor another server", async () => {
  const other = await serve([]);
  const probe = () => `
    const seen = [location.href, document.referrer, ...location.ancestorOrigins];
    document.querySelector("base").remove();
    seen.push(document.baseURI);
    for (const read of [() => top.location.href, () => parent.location.href, () => top.sessionStorage.tab])
      try { seen.push(read()); } catch { seen.push("denied"); }
    const tries = ["${new URL(url).origin}", "${other.url}"].map((base) =>
      fetch(base + "/api/session", { method: "POST", mode: "no-cors" }).then(() => "sent", () => "blocked"));
    Promise.all(tries).then((ends) => { document.querySelector("p").textContent = [...seen, ...ends].join(" "); });`;
  const site = '<link rel="stylesheet" href="s.css"><h1>Hi</h1><p></p><script src="p.js"></script>';
  const script = [
    write("index.html", site),
    write("s.css", "h1 { color: rgb(1, 2, 3) }"),
    () => write("p.js", probe()),
    done,
  ];
  const { page, url } = await visit(script);
  await send(page, "A site");
  await until(outcomesOf(page)).toHaveLength(1);
  await page.getByRole("button", { name: "Preview" }).click();
  const inner = page.frameLocator("iframe").frameLocator("iframe").frameLocator("iframe");
  await until(textOf(inner, "p")).toMatch(/denied denied denied blocked blocked$/);
  expect(await textOf(inner, "p")()).not.toContain(new URL(url).searchParams.get("token"));
  expect(await inner.locator("h1").evaluate((heading) => getComputedStyle(heading).color)).toBe("rgb(1, 2, 3)");
  expect(other.headers).toEqual([]);
});

test("on a narrow screen: a refusal keeps the draft, and sessions open again, also after a restart", async () => {
  const options = { viewport: { width: 380, height: 700 } };
  const lab = await visit([write("old.txt", "kept"), done, say("Later.")], { options });
  const { page } = lab;
  await lab.agent.buildProject("From the library", { workspace: scratch(), check: false });
  await page.getByLabel("react_js").check();
  await send(page, "An app");
  await page.getByRole("button", { name: "Deny" }).click();
  await until(textOf(page, "#problem")).toContain("Leave it out");
  expect(await page.getByLabel("Brief").inputValue()).toBe("An app");

  await page.getByRole("button", { name: "Sessions" }).click();
  await page.getByRole("link", { name: "From the library" }).click();
  await until(textOf(page, "#rows")).toMatch(/From the library.*old\.txt/s);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(380);
  await lab.stop();
  await until(textOf(page, "#offline")).toContain("does not answer");

  await page.goto((await startServe(lab.allFlags, new URL(lab.url).port)).url);
  await until(outcomesOf(page)).toHaveLength(1);
  await send(page, "Go on");
  await until(textOf(page, "#rows")).toMatch(/From the library.*Go on.*Later\./s);
  await page.getByRole("button", { name: "Files", exact: true }).click();
  await until(textOf(page, "#file")).toContain("kept");
});

test("eight tabs of one browser stream and cancel at once, each with its own conversation", async () => {
  const replies = new Map();
  const { page } = await visit(({ messages }) => {
    const name = /tab\d/.exec(messages[1].content)[0];
    if (messages.length === 2) return write(`${name}.txt`, name);
    return replies.set(name, slowReply(`Words of ${name}`)).get(name);
  });
  const tabs = [page];
  await send(page, "For tab0");
  await until(textOf(page, "#live")).toContain("Words of tab0");
  for (let n = 1; n < 8; n++) {
    // A window that a page opens gets a copy of its storage.
    const [copy] = await Promise.all([page.waitForEvent("popup"), page.evaluate(() => void open(location.search))]);
    tabs.push(copy);
  }
  await Promise.all(tabs.slice(1).map((tab, n) => send(tab, `For tab${n + 1}`)));
  for (const [n, tab] of tabs.entries()) await until(textOf(tab, "#live")).toContain(`Words of tab${n}`);

  await Promise.all(
    tabs.map((tab, n) =>
      n % 2 ? tab.getByRole("button", { name: "Cancel", exact: true }).click() : replies.get(`tab${n}`).finish(" end."),
    ),
  );
  for (const [n, tab] of tabs.entries()) {
    await until(outcomesOf(tab)).toEqual([n % 2 ? "cancelled" : "unverified"]);
    const rows = await textOf(tab, "#rows .bs-steps")();
    expect(new Set(rows.match(/tab\d/g))).toEqual(new Set([`tab${n}`]));
    expect(rows.match(/Step \d|write_file/g)).toEqual(["Step 1", "write_file", "Step 2"]);
    if (n % 2 === 0) expect(rows).toContain(`Words of tab${n} end.`);
  }
});

test("a failed run shows why, keeps its state through a question, and is undone from its link", async () => {
  const lab = await setUpFailing([RECORDED_ANSWER]);
  await lab.build("Fix add");
  const page = await visitLab(lab, "#session-1");
  await until(textOf(page, ".bs-outcome")).toMatch(FAILURE);
  expect(await page.innerText(".bs-next")).toContain("press Resume");
  expect(await page.innerText(".bs-attempts")).toMatch(ATTEMPTS);

  await send(page, "Is a list or a tuple better?");
  await until(outcomesOf(page)).toEqual(["failed", "answered"]);
  expect(await page.textContent("#news")).toContain("answered");
  const answer = page.locator(".bs-outcome .bs-said");
  expect(await answer.getByRole("heading").innerText()).toBe("Python Data Structures");
  expect([await answer.locator("li").count(), await answer.locator("td").count()]).toEqual([2, 4]);
  expect(await answer.innerText()).not.toMatch(/```|\|--/);
  expect(await page.getByRole("button", { name: "Resume" }).isVisible()).toBe(true);
  await expectAccessible(page);

  await page.getByRole("button", { name: "Undo" }).dblclick();
  await until(textOf(page, "#rows")).toContain('Undid "Fix add"');
  expect(lab.read("add.js")).toContain("a - b");
  await send(page, "/undo");
  await until(textOf(page, "#problem")).toContain("nothing to undo");
  await page.getByRole("button", { name: "New", exact: true }).click();
  await until(textOf(page, "#news")).toBe("");
});

test("the file that opens is the last written, and no test", async () => {
  const names = ["a.txt", "main.txt", "test_main.txt"];
  const lab = await setUp([...names.map((name) => write(name, `in ${name}`)), done], { check: false });
  await lab.build("Write notes");
  await until(textOf(await visitLab(lab, "#session-1"), "#file")).toContain("in main.txt");
});

test("asks before the network and each unconfined command, and a double click does one thing", async () => {
  const lab = await setUp([shell("touch yes"), shell("touch no"), shell("touch never")], { check: false });
  const bin = scratch();
  writeFileSync(join(bin, "bwrap"), "#!/bin/sh\nexit 1\n", { mode: 0o755 });
  vi.stubEnv("PATH", `${bin}:${process.env.PATH}`);
  const page = await visitLab(lab);
  await page.getByLabel("Strategy").selectOption("direct");
  await page.getByLabel("react_js").check();
  await page.getByLabel("Brief").fill("An app");
  await page.locator("#send:enabled").click();
  await until(textOf(page, "#question")).toContain("package registries");
  await page.locator("#cancel").dispatchEvent("click", { detail: 2 });
  for (const [asked, button] of [
    ["registries", "#allow"],
    ["touch yes", "#allow"],
    ["touch no", "#deny"],
  ]) {
    await until(textOf(page, "#question")).toContain(asked);
    await page.click(button);
  }
  await until(textOf(page, "#question")).toContain("touch never");
  await expectAccessible(page);
  await page.getByLabel("Brief").fill("Half a dr");
  await page.locator("#cancel").dblclick({ delay: 150 });
  await until(outcomesOf(page)).toEqual(["cancelled"]);
  expect(["yes", "no", "never"].map(lab.has)).toEqual([true, false, false]);
  expect(await page.getByLabel("Brief").inputValue()).toBe("Half a dr");
});

test("previews a site of several pages, and follows what happens outside the page", async () => {
  const files = {
    "index.html": '<link rel="stylesheet" href="my style.css"><h1>Home</h1><a href="more/about us.html">About</a>',
    "my style.css": "h1 { color: rgb(1, 2, 3) }",
    "more/about us.html": '<button>Load</button><a href="../">Home</a><script src="app.js"></script>',
    "more/app.js": `const button = document.querySelector("button");
      button.textContent = localStorage.getItem("name") ?? "Load";
      button.onclick = async () => {
        if (confirm("Sure?")) button.textContent = (await (await fetch("data.json")).json()).name;
        localStorage.setItem("name", button.textContent);
      };`,
    "more/data.json": '{"name": "Ada"}',
  };
  const lab = await setUp([write("a.txt", "a"), done], { files, check: false });
  const page = await visitLab(lab);
  page.on("dialog", (dialog) => dialog.accept());
  await page.getByRole("button", { name: "Preview" }).click();
  const site = page.frameLocator("iframe").frameLocator("iframe").frameLocator("iframe");
  expect(await site.locator("h1").evaluate((heading) => getComputedStyle(heading).color)).toBe("rgb(1, 2, 3)");
  for (const text of ["About", "Load", "Ada", "Home", "About"]) await site.locator("a, button").getByText(text).click();
  await site.getByText("Ada").waitFor();

  put(lab.workspace, { "index.html": "<h1>Edited</h1>" });
  await lab.build("From the library");
  // The preview's frame is replaced, which ends any wait that has begun in the old one.
  await until(() => site.locator("h1").allTextContents()).toEqual(["Edited"]);
  await page.getByRole("link", { name: "From the library" }).click();
  await until(outcomesOf(page)).toHaveLength(1);
  rmSync(lab.workspace, { recursive: true });
  await send(page, "More");
  await until(textOf(page, "#problem")).toContain(`The folder ${lab.workspace} is gone`);
});
