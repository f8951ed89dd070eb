import { appendFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { splice } from "../core/project/splice.js";
import { replaySession } from "../index.js";
import { chunk, done, say, setUp, write } from "./support/harness.js";

const routes = {
  "/props": { default_generation_settings: { n_ctx: 2048 }, chat_template_caps: { supports_tool_calls: false } },
};
const fence = (language, code) => `\`\`\`${language}\n${code}\n\`\`\``;
const ADD = "def add(a, b):\n    return a + b";
const TEST =
  "import unittest\nfrom add import add\nclass T(unittest.TestCase):\n    def test(self): assert add(2, 3) == 5";

test.each([
  `**lib.js**\n${fence("javascript", "one()")}`,
  `### 1. \`lib.js\`:\n\n${fence("", "one()")}`,
  `Create a file named lib.js with this:\n${fence("js", "one()")}`,
  fence("js lib.js", "one()"),
  fence("js", "// lib.js\none()"),
])("a named block starts a new project: %j", async (block) => {
  const rest = `Run main.sh:\n${fence("bash", "node lib.js")}\nThen out.txt should hold this:\n${fence("", "1")}`;
  const lab = await setUp([say(`${block}\n${rest}`), done]);
  expect((await lab.build("A small tool")).files).toEqual(["lib.js"]);
  expect(lab.read("lib.js")).toMatch(/one\(\)\n$/);
});

test("a block in the answer that follows the work is only a quotation, and an echoed result is no answer", async () => {
  const answer = `**a.js**\n${fence("js", "two()")}\n**b.js**\n${fence("js", "two()")}`;
  const lab = await setUp([write("a.js", "one()"), say(`<result>\nCreated a.js.\n</result>\n${answer}`)]);
  expect(await lab.build("A small tool")).toMatchObject({ files: ["a.js"], answer });
  expect(lab.read("a.js")).toBe("one()");
});

describe("a model with no tool training", () => {
  test("writes code and tests, and is shown its files and the failure to mend them", async () => {
    const first = `${fence("python", ADD.replace("+", "-"))}\nAnd the tests:\n${fence("python", TEST)}`;
    const lab = await setUp({ replies: [say(first), say(fence("python", ADD))], routes });
    const outcome = await lab.build("Write add.py, and unit tests for it");
    expect(outcome).toMatchObject({ status: "verified", files: ["add.py", "test_add.py"], usage: { steps: 2 } });
    expect(lab.lastSent()).toMatch(/return a - b.*assert add\(2, 3\) == 5.*failed/s);
    const replayed = await replaySession({ ...lab.config, workspace: undefined }, "last");
    expect(replayed).toMatchObject({ differences: [], files_differing: [] });
  });

  test.each([[[]], [["python"]]])(
    "gets the usual names for files that it leaves unnamed, with skills %j",
    async (skills) => {
      const reply = `${fence("", ADD)}\n${fence("python", TEST.replace("from add", "from main"))}`;
      const lab = await setUp({ replies: [say(reply)], routes }, { skills });
      expect(await lab.build("An adder")).toMatchObject({ status: "verified", files: ["main.py", "test_main.py"] });
    },
  );

  test.each([fence("python", `${ADD}\n\n# test_add.py\n${TEST}`), `add.py:\n${ADD}\n\ntest_add.py\n${TEST}`])(
    "may part its files by their names alone: %j",
    async (reply) => {
      const lab = await setUp({ replies: [say(reply)], routes });
      expect((await lab.build("Write add.py, with tests")).status).toBe("verified");
      expect([lab.read("add.py"), lab.read("test_add.py")]).toEqual([`${ADD}\n`, `${TEST}\n`]);
    },
  );

  test("keeps the whole files of a runaway reply, and is then asked only for what is broken or missing", async () => {
    const runaway = `${fence("python", "def add(a, b)")}\n\`\`\`python\n${TEST}\n${Array.from({ length: 200 }, (_, n) => `x${n} = ${n}\n`).join("")}`;
    const endless = { raw: (response) => response.write(chunk({ content: runaway })) };
    const lab = await setUp({ replies: [endless, say(fence("python", ADD)), say(fence("python", TEST))], routes });
    expect((await lab.build("Write add.py, with tests")).status).toBe("verified");
    const asked = lab.server.requests.map(({ messages }) => messages.at(-1).content);
    expect(asked[1]).toMatch(/add.py does not parse.*Write add.py.$/s);
    expect(asked[2]).toMatch(/return a \+ b.*Write test_add.py.$/s);
  });

  test("changes one function of a file, and the rest stays", async () => {
    const old =
      "# Licence\r\nimport os\r\n\r\ndef add(a, b):\r\n    return a - b\r\n\r\n# Why\r\ndef other():\r\n    pass\r\n";
    const replies = ["print(add(1, 2))", ADD.replace("+", "*"), ADD].map((code) => say(fence("python", code)));
    const lab = await setUp({ replies, routes }, { files: { "add.py": old, "test_add.py": TEST } });
    expect(await lab.build("Fix add.py")).toMatchObject({ status: "verified", files: ["add.py"] });
    expect(lab.lastSent()).toMatch(/return a - b.*The tests fail.*with this change: Fix add.py$/s);
    expect(lab.read("add.py")).toBe(old.replace("a - b", "a + b"));
  });

  test("takes back only its own draft, never an edit of the user's", async () => {
    const wrong = (operator) => say(fence("python", ADD.replace("+", operator)));
    const meanwhile = () => appendFileSync(join(lab.workspace, "add.py"), "\ndef mine():\n    pass\n") ?? wrong("/");
    const replies = [wrong("*"), meanwhile, wrong("%"), say(fence("python", ADD))];
    const lab = await setUp(
      { replies, routes },
      { files: { "add.py": "def add(a, b):\n    pass\n", "test_add.py": TEST } },
    );
    expect((await lab.build("Change add.py to add")).status).toBe("verified");
    expect(lab.read("add.py")).toBe(`${ADD}\n\ndef mine():\n    pass\n`);
  });

  test("is not asked for files when the brief is a question", async () => {
    const lab = await setUp(
      { replies: [say(fence("python", ADD))], routes },
      { files: { "add.py": "def add(): 1\n" } },
    );
    expect((await lab.build("How could add.py be better?")).files).toEqual([]);
  });
});

test("splicing keeps every definition that the block leaves out, and doubles none", () => {
  const names = fc.uniqueArray(fc.constantFrom(..."abcdef"), { minLength: 1 });
  const source = (list, body) => list.map((name) => `# About ${name}\ndef ${name}():\n    ${body}\n`).join("\n");
  fc.assert(
    fc.property(names, names, fc.constantFrom("", "# New\n", "import os\n", "import sys\n"), (old, given, opening) => {
      const block = opening + source(given, "new").replace(/^#.*\n/, "");
      const whole = splice(`# Licence\nimport os\nimport re\n\n${source(old, "old")}`, block, "");
      fc.pre(whole !== undefined);
      const found = [...whole.matchAll(/def (\w)\(\):\n +(\w+)/g)].map(([, name, body]) => `${name} ${body}`);
      const kept = old.filter((name) => !given.includes(name));
      expect(found.sort()).toEqual(
        [...kept.map((name) => `${name} old`), ...given.map((name) => `${name} new`)].sort(),
      );
      expect(whole.match(/^(# Licence|import os|import re)$/gm).sort()).toEqual([
        "# Licence",
        "import os",
        "import re",
      ]);
    }),
  );
});

describe("splicing", () => {
  const cart = "class Cart:\n    def total(self):\n        return 0\n    def save(self):\n        pass\n";
  const part = "class Cart:\n    def total(self):\n        return 1\n";

  test("loses no method that the brief does not name", () => {
    expect(splice(cart, part, "Fix total")).toBeUndefined();
    expect(
      splice("class A {\n  one() {\n  }\n  two(a) {\n  }\n}\n", "class A {\n  one() {\n  }\n}\n", ""),
    ).toBeUndefined();
    expect(splice(cart, part, "Drop save")).toBe(part);
  });

  test("keeps the file's own heading, and leaves a demonstration out", () => {
    const old = '"""Mine."""\n\ndef total():\n    return 0\n\ndef other():\n    pass\n';
    const block = '"""Yours."""\n\ndef total():\n    return 1\n\n# Example\nx = total()\nprint(x)\n';
    expect(splice(old, block, "")).toBe(old.replace("0", "1"));
  });
});
