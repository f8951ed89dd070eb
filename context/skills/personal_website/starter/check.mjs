// Checks index.html and the pages that it links to. Run it with: node check.mjs
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Script } from "node:vm";
import { ancestorsOf, childrenOf, elementsIn, parse, textOf } from "./check/html.mjs";
import { problemInUse, words } from "./check/use.mjs";

const PLACEHOLDER = /\{\{.{0,40}?\}\}|\[\p{L}[^\][]{2,60}\]|lorem ipsum|^(\.{3}|…)$/iu;
const OUTSIDE = /^(https?:)?\/\//i;

// Each example is { "shows": TEXT }, or { "types": [a value for each field], "gives": TEXT }. Add your own.
const { examples = [] } = existsSync("test_examples.json") ? JSON.parse(readFileSync("test_examples.json", "utf8").trim()) : {};
const pages = new Map();
const problems = new Set();
if (existsSync("index.html")) read("index.html");
else problems.add("index.html is missing");
for (const [path, page] of pages) {
  for (const problem of problemsOf(path, page)) problems.add(`${path}: ${problem}`);
}
const said = ` ${words([...pages.values()].map(({ root }) => textOf(root, " ")).join(" ")).join(" ")} `;
for (const { shows } of examples) {
  if (shows && !said.includes(` ${words(shows).join(" ")} `)) problems.add(`index.html: the page leaves out "${shows}"`);
}
console.log([...problems].join("\n") || "The site is in order.");
process.exitCode = problems.size > 0 ? 1 : 0;

function* problemsOf(path, { html, root, elements, unclosed }) {
  for (const name of ["title", "h1"]) {
    if (!elements.some((element) => element.name === name && textOf(element).trim())) yield `no <${name}>`;
  }
  if (!/<\/html>/i.test(html)) yield "the page does not end with </html>";
  for (const tag of unclosed) yield `${tag} is never closed`;
  yield* problemsOfScripts(path, html, elements);
  // Square brackets are at home in code, and in a link such as [PDF].
  const prose = [root, ...elements].filter((element) => !isIn(element, "code", "pre", "a"));
  for (const text of prose.flatMap(({ nodes }) => nodes).filter((node) => typeof node === "string")) {
    const [placeholder] = PLACEHOLDER.exec(text.trim()) ?? [];
    if (placeholder) yield `placeholder text ${placeholder}`;
  }
  for (const [, address] of html.matchAll(/(?:url\(|@import\s+(?=["']))["']?([^"')]+)/g)) {
    if (!address.startsWith("#")) yield* problemsOfAddress(path, address, "file");
  }
  for (const element of elements) {
    const { name, attributes } = element;
    const [text, children] = [textOf(element).trim(), childrenOf(element)];
    const { href, src, action, poster, rel = "" } = attributes;
    if (name === "section" && children.length === 1 && /^h\d$/.test(children[0].name) && text === textOf(children[0]).trim()) {
      yield `section "${text}" is empty`;
    }
    if (name === "a" && !isIn(element, "nav") && (href === "#" || href === "")) yield `link "${text}" leads nowhere`;
    const isLoaded = name === "link" && /stylesheet|icon|preload/i.test(rel);
    for (const address of [src, poster, isLoaded && href].filter(Boolean)) {
      yield* problemsOfAddress(path, address, name === "img" ? "image" : name === "script" ? "script" : "file");
    }
    for (const address of [!isLoaded && href, action].filter(Boolean)) yield* problemsOfAddress(path, address);
  }
}

function* problemsOfScripts(path, html, elements) {
  const has = (...names) => elements.some(({ name }) => names.includes(name));
  if (has("input") && !has("form", "script")) return yield "the controls have no script";
  for (const { name, code, attributes } of elements) {
    try {
      if (name === "script" && !attributes.type) new Script(code);
    } catch (error) {
      return yield `the script does not parse: ${error.message}`;
    }
  }
  for (const [, id] of html.matchAll(/getElementById\(["']([\w-]+)["']\)\./g)) {
    if (!new RegExp(`id\\s*=\\s*\\W{0,2}${id}\\b`).test(html)) return yield `the script fails: the page has no element with id="${id}"`;
  }
  const readScript = (src) => (existsSync(join(dirname(path), src)) ? readFileSync(join(dirname(path), src), "utf8") : "");
  const problem = problemInUse(html, readScript, path === "index.html" ? examples.filter(({ types }) => types) : []);
  if (problem) yield problem;
}

/** `loadedAs` is given for what the browser loads with the page, which must not come from another site. */
function* problemsOfAddress(path, address, loadedAs) {
  if (loadedAs && OUTSIDE.test(address)) yield `outside ${loadedAs} ${address.slice(0, 60)}`;
  else if (PLACEHOLDER.test(address)) yield `placeholder link ${address}`;
  else if (!OUTSIDE.test(address) && !/^[a-z][\w+.-]*:/i.test(address)) {
    const [file, anchor] = address.replace(/\?[^#]*/, "").split("#").map(decode);
    const target = file ? join(file.startsWith("/") ? "." : dirname(path), file.replace(/\/$/, "/index.html")) : path;
    if (!existsSync(target)) yield `missing ${loadedAs ?? "file"} ${file}`;
    else if (/\.html?$/i.test(target)) {
      const isThere = read(target).elements.some(({ attributes: { id, name } }) => id === anchor || name === anchor);
      if (anchor && anchor !== "top" && !isThere) yield `link to ${address}, but no id="${anchor}"`;
    }
  }
}

function decode(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

function read(path) {
  if (!pages.has(path)) {
    const html = readFileSync(path, "utf8").replace(/<!--[^]*?-->/g, "");
    const { root, unclosed } = parse(html);
    pages.set(path, { html, root, unclosed, elements: elementsIn(root) });
  }
  return pages.get(path);
}

function isIn(element, ...names) {
  return [element, ...ancestorsOf(element)].some(({ name }) => names.includes(name));
}
