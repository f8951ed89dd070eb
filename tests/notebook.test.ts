import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { inspect } from "node:util";
import { describe, expect, test } from "vitest";
import { LLMConfig, UsageError, Workspace } from "../index.js";
import { createViews } from "../ui/notebook/index.js";
import { runningView } from "../ui/notebook/panel.js";
import { LivePanel } from "../ui/views/live-panel.js";
import { expectAccessible, useBrowser } from "./support/browser.js";
import { ATTEMPTS, FAILURE, setUpFailing } from "./support/failing.js";
import { checkout, chunk, done, patch, put, readLines, scratch, serve, setUp, write } from "./support/harness.js";
import { execute, plain } from "./support/notebook.js";

const shipped = JSON.parse(readFileSync(join(checkout, "agent_ui.ipynb"), "utf8"));

function views() {
  const outputs = [];
  const newDisplay = () => {
    const place = outputs.push("") - 1;
    return { html: (markup) => outputs.splice(place, 1, markup) };
  };
  return { show: createViews({ newDisplay }), outputs, last: () => plain(outputs.at(-1)) };
}

describe("on a tslab kernel", { timeout: 180_000 }, () => {
  test("the shipped notebook runs from top to bottom", async () => {
    expect(shipped.cells.flatMap(({ outputs = [] }) => outputs)).toEqual([]);
    const page = '<title>Ada</title>\n<link rel="stylesheet" href="style.css">\n<h1>Ada Okafor</h1>\n</html>\n';
    const hours = patch("index.html", "</h1>", "</h1>\n<p>Tuesday to Saturday</p>");
    const server = await serve([write("index.html", page), done, hours, done]);
    const home = put(scratch(), { "config.yaml": "projects_dir: projects\n" });
    const out = await execute(shipped, { cwd: checkout, env: { LLM_BASE_URL: server.url, BRIEFSMITH_HOME: home } });

    const expected = {
      configure: /scripted on llama\.cpp.*Ready to build/s,
      skills: /✓ personal_website/,
      build: /^verified.*write_file.*check passed/s,
      files: /9 files.*index\.html.*style\.css/s,
      file: /Ada Okafor/,
      preview: /sandboxed preview$/,
      shell: /\d+ style\.css/,
      "follow-up": /^unverified.*patch_file/s,
      diff: /\+1 −0.*Tuesday to Saturday/s,
      steps: /#1 write_file.*#2 run_shell.*#3 patch_file/s,
      call: /Input.*index\.html.*Output/s,
    };
    const outputs = Object.entries(out).filter(([, shown]) => shown.length > 0);
    expect(Object.fromEntries(outputs)).toEqual(
      Object.fromEntries(Object.entries(expected).map(([id, pattern]) => [id, [expect.stringMatching(pattern)]])),
    );
  });

  test("in a user's own notebook, imports are typed, an interrupt cancels only the run, and no message is lost", async () => {
    const stall = {
      raw: (response) =>
        response.writeHead(200, { "content-type": "text/event-stream" }).write(chunk({ content: "Half a thought" })),
    };
    const lab = await setUp([write("a.txt", "kept"), stall, write("b.txt", "later"), done]);
    mkdirSync(join(lab.root, "node_modules"));
    symlinkSync(checkout, join(lab.root, "node_modules/briefsmith"));
    symlinkSync(join(checkout, "node_modules/tslab"), join(lab.root, "node_modules/tslab"));
    const sources = {
      setup: `import * as tslab from "tslab";
        import { CoderAgent, LLMConfig } from "briefsmith";
        import { createViews } from "briefsmith/notebook";
        const show = createViews(tslab);
        const agent = new CoderAgent(LLMConfig.load({ check: false }));`,
      build: `await show.run((options) => agent.buildProject("Write a.txt", options));`,
      next: `const outcome = await show.run((options) => agent.followUp("Write b.txt", options));`,
      flood: 'for (let i = 0; i < 2100; i++) show.diff("");',
      session: "console.log(outcome.session);",
      mistyped: "show.diff(42);",
    };
    const cells = Object.entries(sources).map(([id, source]) => ({ ...shipped.cells[1], id, source }));
    const env = { LLM_BASE_URL: lab.server.url, WORKSPACE_ROOT: lab.workspace };
    const out = await execute({ ...shipped, cells }, { cwd: lab.root, env, interruptAt: "Half a thought" });

    expect(out.setup).toEqual([]);
    expect(out.build[0]).toMatch(/^cancelled/);
    expect(out.next).toEqual([expect.stringMatching(/^unverified/)]);
    expect(out.flood).toHaveLength(2100);
    expect(out.mistyped.join("")).toContain("not assignable to parameter of type 'string'");
    expect([lab.read("a.txt"), lab.read("b.txt")]).toEqual(["kept", "later"]);
    const session = out.session.join("").trim();
    const events = readLines(session);
    expect(events.flatMap(({ outcome }) => outcome?.status ?? [])).toEqual(["cancelled", "unverified"]);
    expect(JSON.parse(readFileSync(join(session, "session.log.json"), "utf8"))).toEqual(events);
  });
});

const newPage = useBrowser();

test("a failed run shows its cause, attempts and next step, from the log too, and reads with no styles", async () => {
  const { agent, config } = await setUpFailing();
  const { show, outputs, last } = views();
  await show.run((options) => agent.buildProject("Fix add", options));
  show.outcome(config);
  expect(outputs[1]).toBe(outputs[0]);
  for (const part of [FAILURE, ATTEMPTS, /agent\.resume\(1, options\)/]) expect(last()).toMatch(part);
  show.diff(agent.diff());
  show.steps(config);
  await show.tool(agent, "read_file", { path: "absent.txt" });
  expect(last()).toMatch(/absent\.txt does not exist\.$/);

  const { page } = await newPage();
  const styles = "<style>html { color-scheme: light dark; background: light-dark(#fff, #111) }</style>";
  await page.setContent(`<html lang="en"><title>Cells</title>${styles}${outputs.slice(1).join("")}`);
  await expectAccessible(page);
  await page.evaluate('for (const style of document.querySelectorAll("style")) style.remove()');
  expect(await page.innerText("body")).toMatch(/add\.js · \+1 −1.*− {3}return a - b;\n\+ {3}return 5;/s);
});

describe("the preview", () => {
  const preview = async (folder, path) => {
    const { show, outputs } = views();
    show.preview(new Workspace(folder), path);
    const { page } = await newPage();
    await page.setContent(outputs[0]);
    return { page, frame: page.frameLocator("iframe").frameLocator("iframe") };
  };

  test("runs a page with its local styles, modules, storage and anchors", async () => {
    const folder = put(scratch(), {
      "site/index.html": `<link rel=stylesheet href="css/main.css?v=2"><script type="module" src="./app.js"></script>
        <h1>Waiting</h1><a href="#end">Down</a><p id="end">End</p>`,
      "site/css/main.css": '@import "colours.css";',
      "site/css/colours.css": "h1 { color: rgb(1, 2, 3) }",
      "site/app.js": `import { word } from "../word.js"; localStorage.setItem("w", word);
        document.querySelector("h1").textContent = localStorage.getItem("w");`,
      "word.js": 'export const word = "Café";',
    });
    const { frame } = await preview(folder, "site/index.html");
    const heading = frame.getByText("Café");
    expect(await heading.evaluate((element) => getComputedStyle(element).color)).toBe("rgb(1, 2, 3)");
    await frame.getByText("Down").click();
    expect(await frame.locator(":target").textContent()).toBe("End");
  });

  test("gets no private or outside file, and reaches neither a server nor the notebook", async () => {
    const server = await serve([]);
    const root = put(scratch(), {
      "outside.js": "window.leaked = true",
      "work/.env": "window.leaked = true",
      "work/index.html": `<script src="../outside.js"></script><script src="link.js"></script>
        <script src="env.js"></script><img src="${server.url}/image.png"><a href="${server.url}/away">Away</a>`,
    });
    symlinkSync("../outside.js", join(root, "work/link.js"));
    symlinkSync(".env", join(root, "work/env.js"));
    const { page, frame } = await preview(join(root, "work"), "index.html");

    expect(await page.locator(".bs-line").textContent()).toContain("Not loaded: ../outside.js, link.js, env.js, http");
    const tried = await frame.locator("a").evaluate(async (_, url) => {
      const attempts = [() => fetch(url, { mode: "no-cors" }), async () => top.document.title];
      return [window.leaked, ...(await Promise.allSettled(attempts.map((act) => act()))).map(({ status }) => status)];
    }, server.url);
    expect(tried).toEqual([undefined, "rejected", "rejected"]);
    await frame.locator("a").click();
    await page.frameLocator("iframe").getByText(`cannot load ${server.url}/away`).waitFor();
    expect(server.headers).toEqual([]);
  });
});

test("readiness names the line to add when the server does not answer", async () => {
  const { server } = await setUp({ replies: [] });
  await server.close();
  const { show, last } = views();
  await show.readiness(LLMConfig.load({ base_url: server.url }));
  expect(last()).toMatch(/✗ model.*Not ready.*base_url: /s);
});

test("a missing or private file gets a sentence, and a failed run its error", async () => {
  const { show, last } = views();
  const workspace = new Workspace(put(scratch(), { ".env": "KEY=1" }));
  show.file(workspace, ".env");
  expect(last()).toBe("! .env is private and cannot be read or changed.");
  show.preview(workspace);
  expect(last()).toBe("! index.html does not exist.");
  const { agent } = await setUp();
  const error = await show.run((options) => agent.buildProject(" ", options)).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(UsageError);
  expect(inspect(error)).toBe(error.message);
  expect(last()).toMatch(/^error.*The brief is empty/);
});

test("the live panel keeps threads' text apart, and stays small however long the run", () => {
  const panel = new LivePanel();
  const pieces = { left: ["one ", "two"], right: ["red ", "<blue>"] };
  for (const index of [0, 1])
    for (const [thread, texts] of Object.entries(pieces)) panel.feed({ type: "text", thread, text: texts[index] });
  expect(plain(runningView(panel).markup)).toContain("leftone two▍rightred &lt;blue&gt;▍");

  for (let index = 0; index < 2000; index++) {
    panel.feed({ type: "notice", kind: "retry", message: `Attempt ${index}.` });
    panel.feed({ type: "text", text: "more words " });
  }
  expect(runningView(panel).markup).toContain("Attempt 1999.");
  expect(runningView(panel).markup.length).toBeLessThan(6000);
});
