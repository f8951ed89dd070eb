import { spawnSync } from "node:child_process";
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, test } from "vitest";
import { useBrowser } from "./support/browser.js";
import { checkout, put, scratch } from "./support/harness.js";
import { PAGES } from "./support/pages.js";

const STARTER = join(checkout, "context/skills/personal_website/starter");

function site(code, more = {}) {
  const folder = scratch();
  cpSync(STARTER, folder, { recursive: true });
  const page = readFileSync(join(checkout, "context/skills/personal_website/frames/page.html"), "utf8").replace(
    /<\/head>.*\{\{code\}\}/s,
    () => code,
  );
  return put(folder, { "index.html": page, ...more });
}

function problemsOf(folder) {
  const { status, stdout, stderr } = spawnSync(process.execPath, ["check.mjs"], { cwd: folder, encoding: "utf8" });
  return status === 0 ? [] : (stdout + stderr).trim().replaceAll("index.html: ", "").split("\n");
}

describe("the check", () => {
  const start = "<title>A</title></head><body><h1>A</h1>";

  test.each(Object.keys(PAGES))("passes the %s page", (name) => {
    expect(problemsOf(site(PAGES[name]))).toEqual([]);
  });

  test("fails controls with no script, and a script that does not parse", () => {
    expect(problemsOf(site(`${start}<input id="a">`))).toEqual(["the controls have no script"]);
    expect(problemsOf(site(`<!-- One <script> here -->${start}<script>let a;</script>`))).toEqual([]);
    expect(problemsOf(site(`${start}<input><script>let a = [b;</script>`))).toEqual([
      expect.stringContaining("not parse"),
    ]);
  });

  test.each([
    ['<button id="b">Go</button><script>document.getElementById("c").onclick = 1</script>', /no element with id="c"/],
    ["<button>Go</button><script></script>", /button "Go" has no handler/],
    ['<input id="a"><p id="o"></p><script>o.textContent = a.value * 2</script>', /nothing on the page changes/],
    ['<input id="a" oninput="o.textContent = a.value * a.dataset.b"><p id="o"></p><script></script>', /shows NaN/],
    ['<form onsubmit="o.textContent = 1"><button>Go</button></form><p id="o"></p><script></script>', /reloads/],
    [
      '<select id="s"><option>1</option><option>2</option></select><input id="a" oninput="o.textContent = a.value * s.value"><p id="o"></p><script></script>',
      /nothing happens when s is changed/,
    ],
    [
      '<main></main><script src="controls.js"></script><script>class A { all = []; add(item) { this.all.push(item); } drop(item) { this.all.filter((each) => each !== item); } show() { return this.all; } } showClass(A);</script>',
      /"Drop" changes nothing/,
    ],
    ['<button onclick="setInterval(() => step(), 1000)">Go</button>', /"Go" is pressed: step is not defined/],
  ])("uses the page, and finds the fault in %s", (html, problem) => {
    expect(problemsOf(site(start + html))).toEqual([expect.stringMatching(problem)]);
  });

  test.each([
    '<button id="b">Go</button><p></p><script>b.addEventListener("click", () => document.querySelector("p").append("x"))</script>',
    '<input id="r" type="range"><input id="b" type="checkbox"><p id="o">A</p><script>addEventListener("input", () => (o.style.font = b.checked + r.value))</script>',
    '<canvas id="c"></canvas><button>Go</button><script>c.getContext("2d"); fetch("a.json")</script>',
  ])("passes a script that works, or that needs more of a browser: %s", (html) => {
    expect(problemsOf(site(start + html))).toEqual([]);
  });

  test("fails the starter as it comes", () => {
    expect(problemsOf(site("{{code}}"))).toEqual(["no <title>", "no <h1>", "placeholder text {{code}}"]);
  });

  test.each([
    ['<IMG SRC=me.jpg alt="a > b">', "missing image me.jpg"],
    ["<a href='cv.pdf?v=2'>CV</a>", "missing file cv.pdf"],
    ['<form action="send.php"></form>', "missing file send.php"],
    ['<a href="#work">Work</a><!-- <p id="work"> -->', 'link to #work, but no id="work"'],
    ['<a href="#">GitHub</a>', 'link "GitHub" leads nowhere'],
    ['<img src="https://example.com/a.png">', "outside image https://example.com/a.png"],
    ['<script src="//example.com/a.js"></script>', "outside script //example.com/a.js"],
    ['<link rel="stylesheet" href="https://example.com/font">', "outside file https://example.com/font"],
    ["<style>p { background: url('sky.jpg') }</style>", "missing file sky.jpg"],
    ["<p>I am [Your Name].</p>", "placeholder text [Your Name]"],
    ['<a href="mailto:[email]">Write</a>', "placeholder link mailto:[email]"],
    ["<section><h2>Work</h2><!-- to do --></section>", 'section "Work" is empty'],
    ["<section><p>Cut sho", "<section> is never closed"],
    ['<a href="http', "<a is never closed"],
    ["<!-- cut", "<!-- is never closed"],
  ])("names the fault in %s", (code, problem) => {
    expect(problemsOf(site(start + code))).toEqual([problem]);
  });

  test("follows links to other pages, and leaves code and optional end tags alone", () => {
    const code = `${start}<ul><li><p>1 < 2<li><a href="my%20cv.html#jobs">CV</a></ul><code>a[index]</code>
      <script>if (1 <2) document.write("<div>")</script>`;
    const other = `<title>B</title><h1 id="jobs">B</h1><a href="/">Home</a><img src="gone.png"></html>`;
    expect(problemsOf(site(code, { "my cv.html": other }))).toEqual(["my cv.html: missing image gone.png"]);
  });
});

/** Runs in the page. Gives each text whose contrast is under WCAG AA, against every colour of a gradient behind it. */
function faintTexts() {
  const canvas = document.createElement("canvas").getContext("2d", { willReadFrequently: true });
  const luminance = (colours) => {
    for (const colour of colours) {
      canvas.fillStyle = colour;
      canvas.fillRect(0, 0, 1, 1);
    }
    const [red, green, blue] = [...canvas.getImageData(0, 0, 1, 1).data].map((byte) =>
      byte <= 10 ? byte / 3294 : ((byte / 255 + 0.055) / 1.055) ** 2.4,
    );
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
  };
  const backdrops = (element) => {
    if (!element) return [["white"]];
    const { backgroundColor, backgroundImage } = getComputedStyle(element);
    const colours = backgroundImage.match(/(oklch|rgba?)\([^)]*\)/g) ?? [backgroundColor];
    return backdrops(element.parentElement).flatMap((below) => colours.map((colour) => [...below, colour]));
  };
  const hasText = (element) => [...element.childNodes].some((node) => node.nodeType === 3 && node.data.trim());
  const isFaint = (element) =>
    backdrops(element).some((below) => {
      const ratio = luminance(below) / luminance([...below, getComputedStyle(element).color]);
      return Math.max(ratio, 1 / ratio) < 4.5;
    });
  return [...document.querySelectorAll("body *")]
    .filter((element) => hasText(element) && isFaint(element))
    .map((element) => element.outerHTML);
}

describe("the stylesheet", () => {
  const open = useBrowser();

  test.each(Object.keys(PAGES))("keeps the %s page readable, on a phone and a desk, in both themes", async (name) => {
    const { page, requests } = await open();
    await page.goto(pathToFileURL(join(site(PAGES[name]), "index.html")).href);
    for (const width of [320, 1280]) {
      for (const colorScheme of ["light", "dark"]) {
        await page.setViewportSize({ width, height: 700 });
        await page.emulateMedia({ colorScheme });
        expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(width);
        expect(await page.evaluate(faintTexts)).toEqual([]);
      }
    }
    expect(requests.filter((address) => !address.startsWith("file:"))).toEqual([]);
  });
});
