import { existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { call, checkout, done, put, say, scratch, serve, start, write } from "./support/harness.js";
import { js } from "./support/script.js";

const textOf = (page) => readFileSync(join(checkout, page), "utf8");

/** A page's TypeScript examples, and a project of a user's to run them in. */
async function examplesOf(page, replies) {
  const { url } = await serve(replies);
  const blocks = [...textOf(page).matchAll(/^```ts\n(.*?)^```/gms)];
  const folder = put(scratch(), { "config.yaml": "projects_dir: projects\n", "node_modules/.keep": "" });
  symlinkSync(checkout, join(folder, "node_modules/briefsmith"));
  const sources = blocks.map(([, code]) => code.replace("http://127.0.0.1:8080/v1", url));
  return { sources, folder, options: { cwd: folder, env: { BRIEFSMITH_HOME: folder } } };
}

/** Type-checks each program, runs it, and returns what they printed. */
async function runAll(programs, { folder, options }) {
  const names = programs.map((_, index) => `example${index}.mts`);
  put(folder, Object.fromEntries(names.map((name, index) => [name, programs[index]])));
  const flags = [...names, "--strict", "--skipLibCheck", "--module", "nodenext", "--target", "es2023"];
  const program = join(checkout, "node_modules/typescript/bin/tsc");
  expect(await start(flags, { ...options, program }).exited).toMatchObject({ code: 0, stdout: "" });
  let printed = "";
  for (const name of names) {
    const ran = await start([], { ...options, program: name.replace("ts", "js") }).exited;
    expect(ran).toMatchObject({ code: 0, stderr: "" });
    printed += ran.stdout;
  }
  return printed;
}

test.each([
  ["README.md", [write("cli.js", ""), done], /^unverified Done.*cli\.js/s],
  [
    "docs/library.md",
    [write("add.py", ""), done, write("sub.py", ""), done, call("add", { a: 19, b: 23 }), say("It is 42.")],
    /^write_file\n.*\[ 'add.py', 'sub.py' \]\nadd.py\nsub.py\n.*It is 42/s,
  ],
  ["docs/sessions.md", [], /^\[\] 1 verified .*role: 'system'/s],
])("the examples of %s run", async (page, replies, expected) => {
  const examples = await examplesOf(page, replies);
  expect(await runAll(examples.sources, examples)).toMatch(expected);
});

test("the examples of docs/script-agent.md form one typed program", async () => {
  const examples = await examplesOf("docs/script-agent.md", [
    js("done((n) => n + 1)"),
    js("done((await review('Ride on')) && 'Ride on')"),
    js("done(true)"),
    js("const slugify = (text) => text.toLowerCase(); done(true)"),
  ]);
  const mistakes = ["nextPrime('ten')", "makeFunction(1)"].map((code) => `// @ts-expect-error\n() => ${code};\n`);
  const printed = await runAll([[...examples.sources, ...mistakes].join("")], examples);
  expect(printed).toMatch(/^\[ 11, 101 \].*Ride on\nAgent writer/s);
});

test("every link leads to a page, and to a heading on it", () => {
  const pages = ["README.md", ...readdirSync(join(checkout, "docs")).map((name) => `docs/${name}`)];
  const anchorsOf = (page) =>
    textOf(page)
      .match(/(?<=^#+ ).*/gm)
      .map((title) =>
        title
          .toLowerCase()
          .replace(/[^\w -]/g, "")
          .replaceAll(" ", "-"),
      );
  const links = pages
    .filter((page) => page.endsWith(".md"))
    .flatMap((page) =>
      [...textOf(page).matchAll(/\]\((?!https:)([^)#]*)#?([^)]*)\)/g)].map(([, path, anchor]) => [
        path ? join(dirname(page), path) : page,
        anchor,
      ]),
    );
  expect(links.length).toBeGreaterThan(20);
  expect(
    links.filter(
      ([page, anchor]) => !existsSync(join(checkout, page)) || (anchor && !anchorsOf(page).includes(anchor)),
    ),
  ).toEqual([]);
});
