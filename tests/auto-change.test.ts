import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { attempts, expectReplays, prompts, setUpSmall } from "./support/drafts.js";
import { BROKEN_PROJECT, done, NODE_PROJECT, patch, say, setUp } from "./support/harness.js";

const CALC =
  '# Licence\r\nimport os\r\n\r\ndef add(a, b):\r\n    """The sum."""\r\n    return a - b\r\n\r\n# Why\r\ndef other():\r\n    pass\r\n';
const cases = (...lines) =>
  `import unittest\nfrom calc import *\nclass T(unittest.TestCase):\n${lines.map((line, n) => `    def test_${n}(self):\n        self.assertEqual(${line})\n`).join("")}`;
const files = { "calc.py": CALC, "test_calc.py": cases("add(2, 3), 5", "add(2, 2), 4", "add(0, 0), 0") };
const check = "python3 -m unittest";
const body = (expression) => `    return ${expression}\n\`\`\`\nThat fixes it.`;

describe("a failing test", () => {
  test("is mended by asking for the one function, with one failure and no tools", async () => {
    const lab = await setUpSmall([body("a + b")], { files, check });
    const outcome = await lab.build("The tests fail");
    expect(outcome).toMatchObject({ status: "verified", files: ["calc.py"], usage: { steps: 1 } });
    expect(lab.read("calc.py")).toBe(CALC.replace("a - b", "a + b"));
    const [request] = lab.server.requests;
    expect(request.messages.at(-1)).toEqual({ role: "assistant", content: "```python\ndef add(a, b):\n" });
    expect(request.stop).toContain("\n```");
    expect(request.max_tokens).toBeLessThan(300);
    expect(JSON.stringify(request)).not.toContain("write_file");
    expect(prompts(lab)[0]).toMatch(/return a - b.*add\(2, 3\), 5\)\nExpected: 5\nActual: -1/s);
    expect(prompts(lab)[0]).not.toContain("add(2, 2)");
    expect(lab.server.offered).toEqual([]);
  });

  test("gets something new on each retry, and no draft is run twice", async () => {
    const replies = ["a * b", "a * b", "a + c", "a + b"].map(body);
    const files = { "calc.py": CALC.split("# Why")[0], "test_calc.py": cases("add(2, 3), 5", "add(2, 2), 4") };
    const lab = await setUpSmall(replies, { files, check });
    expect((await lab.build("Fix calc.py")).status).toBe("verified");
    const [first, fresh, again, repair] = prompts(lab);
    expect(fresh).toContain("The sum.");
    expect(fresh).not.toMatch(/return a/);
    expect([first.includes("return a - b"), again]).toEqual([true, fresh]);
    expect(repair).toMatch(/return a \+ c.*NameError/s);
    expect(lab.server.requests.slice(0, 3).map(({ temperature }) => temperature)).toEqual([0.2, 0.8, 0.8]);
    expect(attempts(lab)[1]).toMatch(/same as attempt 1/);
    expect(lab.of("check")).toHaveLength(4);
    expect((await expectReplays(lab, files)).status).toBe("verified");
  });

  test("leaves the best attempt when the steps run out, and undo goes back to the start", async () => {
    const lab = await setUpSmall([body("a * b"), body("7"), "def add(a, b"], { files, check, max_steps: 3 });
    expect(await lab.build("Fix calc.py")).toMatchObject({
      status: "failed",
      reason: expect.stringContaining("from attempt 1"),
      check: { test_counts: { passed: 2, failed: 1 } },
    });
    expect(lab.read("calc.py")).toBe(CALC.replace("a - b", "a * b"));
    lab.agent.undo();
    expect(lab.read("calc.py")).toBe(CALC);
  });

  test("leaves the best attempt when it is cancelled, and resumes from there", async () => {
    const stop = new AbortController();
    const lab = await setUpSmall([body("a * b"), body("7"), () => stop.abort() ?? say(""), body("a + b")], {
      files,
      check,
    });
    expect((await lab.build("Fix calc.py", { signal: stop.signal })).status).toBe("cancelled");
    expect(lab.read("calc.py")).toContain("a * b");
    expect((await lab.agent.resume("last")).status).toBe("verified");
  });

  test("keeps no change that does no good", async () => {
    const lab = await setUpSmall([body("7")], { files, check, max_steps: 1 });
    expect(await lab.build("Fix calc.py")).toMatchObject({ status: "failed", files: [] });
  });

  test("goes to thinking and then to the tools, when drafts do not mend it", async () => {
    const replies = [body("7"), body("8"), "def add(a, b):\n    return 9\n", patch("calc.py", "a - b", "a + b")];
    const lab = await setUpSmall(replies, { files, check, max_drafts: 3 });
    expect(await lab.build("Fix calc.py")).toMatchObject({ status: "verified", usage: { steps: 4 } });
    const thinks = lab.server.requests.map(
      ({ chat_template_kwargs }) => chat_template_kwargs?.enable_thinking !== false,
    );
    expect(thinks.slice(0, 3)).toEqual([false, true, true]);
    expect(lab.server.requests[3].tools.length).toBeGreaterThan(5);
  });

  test("never costs the user an edit that they made meanwhile", async () => {
    const meanwhile = () =>
      appendFileSync(join(lab.workspace, "calc.py"), "def mine():\r\n    pass\r\n") ?? say(body("8"));
    const lab = await setUpSmall([body("7"), meanwhile, "def add(a, b):\n    return a + b\n"], { files, check });
    expect((await lab.build("Fix calc.py")).status).toBe("verified");
    expect(lab.read("calc.py")).toBe(`${CALC.replace("a - b", "a + b")}def mine():\r\n    pass\r\n`);
  });

  test("is found in a long file that the brief does not name, within a small window", async () => {
    const filler = Array.from({ length: 400 }, (_, n) => `def helper_${n}(value):\n    return value * ${n}\n\n`).join(
      "",
    );
    const long = { ...files, "calc.py": `${filler}def add(a, b):\n    return a - b\n`, "util.py": filler };
    const lab = await setUpSmall([body("a + b")], { files: long });
    expect((await lab.build("The tests fail, fix it")).status).toBe("verified");
    expect(prompts(lab)[0].length).toBeLessThan(600);
  });

  test("in two functions is mended one at a time, and the first mend stays", async () => {
    const two = {
      "calc.py": "def add(a, b):\n    return a - b\n\ndef neg(a):\n    return a\n",
      "test_calc.py": cases("add(2, 3), 5", "neg(2), -2"),
    };
    const lab = await setUpSmall([body("a + b"), body("-a")], { files: two, check });
    expect((await lab.build("The tests fail")).status).toBe("verified");
    expect(lab.read("calc.py")).toBe("def add(a, b):\n    return a + b\n\ndef neg(a):\n    return -a\n");
  });

  test("is mended in JavaScript, by a back end that cannot begin a reply", async () => {
    const reply = say("Sure:\n```js\nexport const add = (a, b) => a + b;\nconsole.log(add(1, 2));\n```\nIt adds.");
    const script = { replies: [reply], isSmall: true, choice: /change|to mend/, window: null };
    const lab = await setUp(script, { files: BROKEN_PROJECT, context_window: 4096 });
    expect((await lab.build("Can you fix add.js?")).status).toBe("verified");
    expect(lab.read("add.js")).toBe(NODE_PROJECT["add.js"]);
  });

  test("that awaits a new file shows the model the test", async () => {
    const lab = await setUpSmall(["def add(a, b):\n    return a + b\n"], {
      files: { "test_calc.py": files["test_calc.py"] },
    });
    expect(await lab.build("Write calc.py")).toMatchObject({ status: "verified", files: ["calc.py"] });
    expect(prompts(lab)[0]).toContain("add(2, 2), 4");
  });
});

describe("a change with no failing test", () => {
  const sound = { ...files, "calc.py": CALC.replace("a - b", "a + b") };

  test("adds what is new and removes nothing, and a draft that breaks a test is taken back", async () => {
    const mul = "def mul(a, b):\n    return a * b\n";
    const lab = await setUpSmall([`def add(a, b):\n    return 0\n\n${mul}`, mul, "none", "none"], { files: sound });
    expect((await lab.build("Add mul")).files).toEqual(["calc.py"]);
    expect(lab.read("calc.py")).toBe(`${sound["calc.py"]}\r\n\r\n${mul.replaceAll("\n", "\r\n")}`);
  });

  test("a test that is asked for goes into the test file", async () => {
    const added = "def test_big(self):\n    self.assertEqual(add(40, 40), 80)\n";
    const lab = await setUpSmall([added], { files: sound });
    expect((await lab.build("Now test 40 and 40, in test_calc.py")).files).toEqual(["test_calc.py"]);
    expect(lab.read("test_calc.py")).toMatch(/test_0.*\n {4}def test_big/s);
  });

  test("a question gets the tools, and its code blocks change nothing", async () => {
    const lab = await setUpSmall(["Like so:\n```python\ndef add(a, b):\n    return b + a\n```"], {
      files: sound,
      choice: /information/,
    });
    expect((await lab.build("How could calc.py be better?")).files).toEqual([]);
    expect(lab.server.requests[0].tool_choice).not.toBe("required");
    expect(lab.server.offered).toHaveLength(2);
  });
});

describe("in the tool loop", () => {
  const prose = say("The bug is the minus:\n```js\nexport const add = (a, b) => a + b;\n```\nThat fixes it.");

  test.each(["auto", "direct"])("a block that plainly replaces a definition is an edit, under %s", async (strategy) => {
    const lab = await setUp({ replies: [prose], choice: /change|to mend/ }, { files: BROKEN_PROJECT, strategy });
    expect(await lab.build("The sum is wrong")).toMatchObject({ status: "verified", files: ["add.js"] });
    await expectReplays(lab, BROKEN_PROJECT);
  });

  test("a block in the answer that follows the work only quotes it", async () => {
    const lab = await setUp([patch("add.js", "a - b", "b + a"), prose], { files: BROKEN_PROJECT });
    await lab.build("The sum is wrong");
    expect(lab.read("add.js")).toContain("b + a");
  });

  test.each([
    "**lib.js**\n```javascript\nconsole.log(1)\n```",
    "### 1. `lib.js`:\n\n```\nconsole.log(1)\n```",
    "Create a file named lib.js with this:\n```js\nconsole.log(1)\n```",
    "```js lib.js\nconsole.log(1)\n```",
    "```js\n// lib.js\nconsole.log(1)\n```",
  ])("a named block starts a new project: %j", async (block) => {
    const rest = "Run it:\n```bash\nnode lib.js\n```\nThen out.txt should hold this:\n```\n1\n```";
    const lab = await setUp({ replies: [say(`${block}\n${rest}`)], choice: /program/ });
    expect((await lab.build("A small tool")).files).toEqual(["lib.js"]);
  });

  test("a large model starts there, and hears of a failure straight after its change", async () => {
    const replies = [patch("add.js", "a + b", "a * b"), patch("add.js", "a * b", "b + a"), done];
    const lab = await setUp(replies, { files: NODE_PROJECT });
    await lab.build("Tidy add.js");
    expect(prompts(lab)[1]).toMatch(/Expected: 5\nActual: 6/);
    expect(lab.server.offered).toEqual([]);
  });
});

test("a new module is begun with the function that it exports", async () => {
  const tests = `import assert from "node:assert";\nimport test from "node:test";\nimport { half } from "./half.mjs";\ntest("half", () => assert.equal(half(4), 2));\n`;
  const replies = ["  return n;\n}\n", "  return n / 2;\n}\n"];
  const lab = await setUpSmall(replies, { files: { "half.test.mjs": tests }, check: "node --test" });
  expect((await lab.build("Write half.mjs, which exports half(n)")).status).toBe("verified");
  expect(lab.read("half.mjs")).toBe("export function half(n) {\n  return n / 2;\n}\n");
});

describe("after three drafts in a row that do no better", () => {
  const wrong = (_, index) => say(body(index === 1 ? "a * b" : `${index + 10}`));
  const setUpStuck = async (n_params) => {
    const routes = { "/v1/models": { data: [{ id: "scripted", meta: { n_params } }] } };
    const replies = (request, index) => (request.tools ? done : wrong(request, index));
    const files = { "calc.py": CALC.split("# Why")[0], "test_calc.py": cases("add(2, 3), 5", "add(2, 2), 4") };
    return setUp({ replies, routes, count: () => 800 }, { files, check });
  };
  const kindsOf = ({ server }) =>
    server.requests.map(({ tools, reasoning_budget_tokens: thinks }) => (tools ? "T" : thinks ? "t" : "d")).join("");

  test("a 3B model stops with the best of them, and gets the tools if it is resumed", async () => {
    const lab = await setUpStuck(3e9);
    expect(await lab.build("The tests fail")).toMatchObject({
      status: "failed",
      reason: expect.stringMatching(/or resume/),
    });
    expect([kindsOf(lab), lab.read("calc.py").includes("a * b")]).toEqual(["ddddd", true]);
    expect((await lab.agent.resume("last")).reason).not.toContain("resume");
    expect(kindsOf(lab)).toMatch(/^d{5}T+$/);
  });

  test("a larger one goes on to thinking and the tools", async () => {
    const lab = await setUpStuck(4e9);
    await lab.build("The tests fail");
    expect(kindsOf(lab)).toMatch(/^d{5}ttT+$/);
  });
});
