import fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { canParse, importsOf, outline, splice, syntaxError } from "../helpers/code/index.js";

describe("outline", () => {
  test("gives a method dedented, with its signature, docstring and the names that it uses", async () => {
    const text =
      '\uFEFFN = 1\r\nclass Cart:\r\n    @cached\r\n    def add(self, x):  # y\r\n        """Adds."""\r\n        return f(x)\r\n';
    const [value, cart, add] = await outline("a.py", text);
    expect([value, cart]).toMatchObject([
      { name: "N", kind: "value", signature: "", line: 1 },
      { name: "Cart", kind: "class", signature: "class Cart:\n", line: 2, endLine: 6 },
    ]);
    expect(add).toEqual({
      name: "Cart.add",
      kind: "method",
      line: 3,
      commentLine: 3,
      endLine: 6,
      text: '@cached\ndef add(self, x):  # y\n    """Adds."""\n    return f(x)',
      signature: "@cached\ndef add(self, x):\n",
      doc: '"""Adds."""',
      uses: ["cached", "self", "x", "f"],
    });
  });

  test.each([
    [
      "a.jsx",
      "/** Doc. */\nexport const A = () => {\n  return <p />;\n};",
      "A",
      "export const A = () => {\n",
      "/** Doc. */",
    ],
    ["a.ts", "class A {\n  // Doc.\n  f(a: 1) { return a; }\n}", "A.f", "f(a: 1) {\n", "// Doc."],
    ["a.go", "package a\n// Doc.\nfunc (c *A[T]) F() {\n}", "A.F", "func (c *A[T]) F() {\n", "// Doc."],
    ["a.RS", "impl<T> A<T> {\n  /// Doc.\n  #[inline]\n  fn f() {}\n}", "A.f", "#[inline]\nfn f() {\n", "/// Doc."],
  ])("reads %s", async (path, text, name, signature, doc) => {
    expect((await outline(path, text)).at(-1)).toMatchObject({ name, signature, doc });
  });

  test("has nothing for another language", async () => {
    expect([canParse("a.rb"), await outline("a.rb", "def f\nend")]).toEqual([false, []]);
  });
});

test.each([
  ["a.py", "import os, a.b as c\nfrom .d import e, f", ["os", "a.b", ".d"]],
  ["a.js", 'import a, { b } from "./a.js";\nimport "b";\nconst { c } = require("c");', ["./a.js", "b", "c"]],
  ["a.go", 'package a\nimport (\n\t"fmt"\n\tx "a/b"\n)', ["fmt", "a/b"]],
  ["a.rs", "use std::{fmt, io::Read};", ["std", "std::io"]],
])("the imports of %s", async (path, text, modules) => {
  expect((await importsOf(path, text)).map(({ module }) => module)).toEqual(modules);
});

describe("syntaxError", () => {
  test.each([
    ["a.py", "def f():\nreturn 1\n", /indented block.* at line 2: return 1/],
    ["a.py", "x = 1\nprint 'a'\n", /line 2/],
    ["a.go", "package a\nfunc f() {\n\tx := \n}\n", /line [34]/],
    ["a.rs", "fn f() {\n    let x = ;\n}\n", /line 2/],
    ["a.ts", "let a = 1;\nlet b: = 1;\n", /line 2/],
    ["a.ipynb", '{\n"cells": [],\n}', /line 3/],
  ])("finds the error in %s: %j", async (path, text, expected) => {
    expect(await syntaxError(path, text)).toMatch(expected);
  });

  test.each([
    ["a.py", "\uFEFF# coding: latin-1\r\nx = 'é'\r\n"],
    ["a.ts", "declare enum A { B = 1 << 0 }"],
    ["a.js", "export { a as null };\nlet a;"],
    ["a.js", "@sealed\nclass A {}"],
    ["tsconfig.json", "{ // a\n}"],
  ])("raises no false alarm on %s: %j", async (path, text) => {
    expect(await syntaxError(path, text)).toBeUndefined();
  });

  test("does without the language's own tools", async () => {
    vi.stubEnv("PATH", "");
    expect(await syntaxError("a.go", "package a\nfunc f( {\n}\n")).toMatch(/line 2/);
    expect(await syntaxError("a.go", "package a\nfunc f() {\n}\n")).toBeUndefined();
  });
});

// Each piece of a file is written with `§` where a number stands. `given` is how a model would give it back.
const pythonPieces = (name) => [
  { text: `# é😀\n@wrap\ndef ${name}(a):\n→"""Doc."""\n→return §`, given: `def ${name}(a):\n→return §` },
  { text: `def ${name}(a):\n→if a:\n\n→→return """x\n  y""" * §` },
  { text: `${name} = §  # why`, given: `${name} = §` },
  {
    text: `class ${name}(Base):\n→def keep(self):\n→→return 0\n\n→@staticmethod\n→def ${name}_m(a):\n→→return §`,
    given: `class ${name}:\n→def ${name}_m(a):\n→→return §`,
  },
  { text: `class ${name}:\n→def ${name}_m(self):\n→→return §`, given: `def ${name}_m(self):\n→return §` },
];
const scriptPieces = (name) => [
  { text: `/** é😀 */\nexport function ${name}(a) {\n→return §;\n}`, given: `function ${name}(a) {\n→return §;\n}` },
  { text: `const ${name} = (a) => {\n\n→return \`x\n  y\${§}\`;\n};` },
  { text: `const ${name} = {\n→keep: 0, // why\n→a: §,\n};`, given: `const ${name} = { a: § };` },
  {
    text: `class ${name} extends B {\n→keep() {}\n\n→static m() {\n→→return §;\n→}\n}`,
    given: `class ${name} {\n→m() {\n→→return §;\n→}\n}`,
  },
  { text: `app.get("/${name}", () => {\n→send(§);\n});` },
];
const goPieces = (name) => [
  { text: `// é😀\nfunc ${name}() int {\n→return §\n}`, given: `func ${name}() int {\n→return §\n}` },
  { text: `func (c *C) ${name}() (string, int) {\n→return \`x\n  y\`, §\n}` },
  { text: `const (\n→${name}Keep = 0\n→${name} = § // why\n)`, given: `const ${name} = §` },
];
const rustPieces = (name) => [
  { text: `/// é😀\n#[inline]\npub fn ${name}() -> i32 {\n→§\n}`, given: `fn ${name}() -> i32 {\n→§\n}` },
  { text: `const ${name}: i32 = §;` },
  {
    text: `impl C {\n→fn ${name}_keep() {}\n\n→pub fn ${name}(&self) -> i32 {\n→→§\n→}\n}`,
    given: `fn ${name}(&self) -> i32 {\n→§\n}`,
  },
];

test.each([
  ["a.py", "import os", pythonPieces, 25],
  ["a.js", "#!/usr/bin/env node", scriptPieces, 150],
  ["a.ts", '"use strict";', scriptPieces, 100],
  ["a.tsx", "// Licence", scriptPieces, 50],
  ["a.go", "package a", goPieces, 100],
  ["a.rs", "use std::fmt;", rustPieces, 150],
])(
  "whichever definitions of %s are given back changed, every other byte stays",
  async (path, head, piecesOf, numRuns) => {
    const piece = fc.record({
      form: fc.nat(),
      isChanged: fc.boolean(),
      gap: fc.constantFrom("\n", "\n\n", "\n  \n\n"),
      order: fc.nat(),
    });
    const step = fc.constantFrom("  ", "    ", "\t");
    const form = fc.record({ step, ending: fc.constantFrom("\n", "\r\n"), bom: fc.constantFrom("", "\uFEFF") });
    await fc.assert(
      fc.asyncProperty(
        fc.array(piece, { maxLength: 8 }),
        form,
        form,
        fc.constantFrom("", "\n"),
        async (chosen, own, models, end) => {
          const pieces = chosen.map((each, n) => ({ ...each, ...piecesOf(`d${n}`)[each.form % piecesOf("").length] }));
          const changed = pieces.filter(({ isChanged }) => isChanged).sort((a, b) => a.order - b.order);
          fc.pre(changed.length > 0);
          const written = (text, { step, ending, bom }) => bom + text.replaceAll("→", step).replaceAll("\n", ending);
          const file = (numberOf) =>
            written(
              `${head}\n${pieces.map((each) => each.gap + each.text.replace("§", numberOf(each))).join("")}${end}`,
              own,
            );
          const block = written(changed.map(({ text, given = text }) => given.replace("§", "2")).join("\n"), models);
          const result = await splice(
            path,
            file(() => "1"),
            block,
          );
          expect(result.problem ?? result.text).toBe(file(({ isChanged }) => (isChanged ? "2" : "1")));
        },
      ),
      { seed: 1, numRuns },
    );
  },
);

test("in a long file, the syntax check covers the statements that changed", async () => {
  const text = Array.from({ length: 1500 }, (_, n) => `function f${n}() {\n  return "${"x".repeat(120)}";\n}\n`).join(
    "",
  );
  const result = await splice("a.js", text, "function f700() {\n  return 0;\n}");
  expect(result).toMatchObject({ replaced: ["f700"], isChecked: true });
});

test("a documentation comment belongs to the code after a blank line, unless it opens the file", async () => {
  const text = "/** Licence */\n\nfunction a() {}\n\n/** Adds. */\n\nfunction b() {}\n\n// Aside\n\nfunction c() {}\n";
  const found = (await outline("a.js", text)).map(({ doc, commentLine }) => [doc, commentLine]);
  expect(found).toEqual([
    ["", 3],
    ["/** Adds. */", 5],
    ["", 11],
  ]);
});
