import { spawnSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { listSessions } from "../index.js";
import { expectReplays, setUpSmall } from "./support/drafts.js";
import { BROKEN_PROJECT, done, NODE_PROJECT, patch, say, setUp, shell, write } from "./support/harness.js";
import {
  ADDS,
  attempt,
  inNode,
  inPython,
  js,
  nodeTest,
  PY_ADDS,
  py,
  script,
  unittest,
  writes,
} from "./support/proof.js";

const hasPytest = spawnSync("pytest", ["--version"]).status === 0;

describe("wrong code in a new project", () => {
  test.each([
    ["every test is skipped, in Node", inNode(ADDS.replace("test(", "test.skip("))],
    ["every test is skipped, in unittest", inPython(unittest(`@unittest.skip("later")\n    ${PY_ADDS}`))],
    ["nobody calls the test function", inNode("function testAdd() { assert.equal(add(2, 3), 5); }")],
    ["the test only prints", inPython(unittest("def test_add(self):\n        print(add(2, 3))  # should be 5"))],
    ["the test file only prints", inNode("console.log(add(2, 3).toFixed(1)); // should be 5")],
    ["the test crashes as it prints", inPython(unittest('def test_add(self):\n        print("%d" % add(2, 3))'))],
    [
      "only another test asserts",
      inNode('test("adds", () => console.log(add(2, 3).toFixed(2)));\ntest("loads", () => assert.ok(add));'),
    ],
    [
      "the assertion is swallowed",
      inNode('test("adds", () => { const s = add(2, 3).toString(); try { assert.equal(s, "5"); } catch {} });'),
    ],
    ["the test is empty", inNode('test("adds", () => {});')],
    ["the test script is the program", { "index.js": js("-"), ...script("node index.js") }],
    ["the test defines its own function", inPython(unittest(PY_ADDS, py("+")))],
  ])("is unverified when %s", async (_, files) => {
    expect((await attempt(writes(files))).outcome.status).toBe("unverified");
  });

  test.each([
    ["console.assert fails", inNode("console.assert(add(2, 3) === 5);"), /console\.assert/],
    ["the exit code is thrown away", inNode(ADDS, script("node --test || true")), /adds/],
    ["it exits on import", inNode(ADDS, { "add.js": `${js("-")}process.exit(0);\n` }), /process\.exit/],
    [
      "the run command dies on an import",
      { "add.py": py("+"), "test_add.py": unittest(PY_ADDS), "main.py": "from add import plus\n" },
      /does not start.*ImportError/,
    ],
    ["it has no test and does not start", { "main.py": "import no_such_module\n" }, /does not start/],
  ])("fails when %s", async (_, files, reason) => {
    expect((await attempt(writes(files))).outcome).toMatchObject({
      status: "failed",
      reason: expect.stringMatching(reason),
    });
  });

  test("is not blamed for a package that it declares and that is not installed", async () => {
    const { outcome } = await attempt(writes({ "main.py": "import absent\n", "requirements.txt": "absent\n" }));
    expect(outcome.status).toBe("unverified");
  });

  test("fails when a file does not parse, whatever the test says", async () => {
    const passes = write("test_app.py", unittest("def test_it(self):\n        assert True", ""));
    const { outcome } = await attempt([shell("echo 'def add(:' > app.py"), passes]);
    expect(outcome).toMatchObject({ status: "failed", reason: expect.stringContaining("app.py does not parse") });
  });

  test.runIf(hasPytest)(
    "is not verified by pytest with a warning and only skipped tests, or through a pipe",
    async () => {
      const head = 'import pytest, warnings\nfrom add import add\nwarnings.warn("old")\n';
      const body = "def test_add():\n    assert add(2, 3) == 5\n";
      const skipped = await attempt(writes(inPython(`${head}@pytest.mark.skip\n${body}`)));
      const piped = await attempt(writes(inPython(head + body)), { check: "pytest -q | tail -5" });
      expect([skipped.outcome.status, piped.outcome.status]).toEqual(["unverified", "failed"]);
    },
  );

  test.each([
    ["the check", done],
    ["a command of its own", shell("node --test")],
  ])("is unverified when the model copies the value that %s showed it", async (_, look) => {
    const { outcome } = await attempt([...writes(inNode(ADDS)), look, patch("add.test.js", ", 5)", ", -1)")]);
    expect(outcome).toMatchObject({ status: "unverified", reason: expect.stringContaining("made tests fit") });
  });
});

describe("a test that the model saw fail, or set aside", () => {
  const zero = 'test("zero", () => assert.equal(add(0, 0), 0));';

  test.each([
    ["is not verified with another value", ", -1)", "unverified", []],
    ["is verified with the code mended", ", 5)", "verified", [patch("add.js", "a - b", "a + b")]],
  ])("%s in a new file", async (_, value, status, mend) => {
    const moved = write("sum.test.js", nodeTest(ADDS.replace("adds", "sums").replace(", 5)", value)));
    const { outcome } = await attempt([...writes(inNode(ADDS)), done, shell("rm add.test.js"), moved, ...mend]);
    expect(outcome.status).toBe(status);
  });

  test("is remembered by a resumed task", async () => {
    const replies = [...writes(inNode(ADDS))];
    const lab = await attempt(replies);
    expect(lab.outcome.status).toBe("failed");
    replies[lab.server.requests.length] = patch("add.test.js", ", 5)", ", -1)");
    expect((await lab.agent.resume("last")).reason).toContain("made tests fit");
  });

  test.each([
    ["skipped", inNode(`${zero}\n${ADDS.replace("test(", "test.skip(")}`)],
    ["still to do", inNode(`${zero}\n${ADDS.replace('"adds",', '"adds", { todo: true },')}`)],
    [
      "expected to fail",
      inPython(
        unittest(`def test_0(self): self.assertEqual(add(0, 0), 0)\n    @unittest.expectedFailure\n    ${PY_ADDS}`),
      ),
    ],
  ])("is named when it is %s", async (_, files) => {
    const { outcome } = await attempt(writes(files));
    expect(outcome).toMatchObject({ status: "unverified", reason: expect.stringMatching(/New, but skipped.*add/) });
  });
});

describe("the program of an existing project", () => {
  const main = "from add import add\nprint(add(1, 2))\n";
  const mend = patch("add.py", "a - b", "a + b");

  test.each([
    ["fails the task that breaks it", main, "import add, nope", "failed"],
    ["may be changed", main, "import add as add", "verified"],
    ["is not held against the task if it did not start before", `import absent\n${main}`, "import add, x", "verified"],
  ])("%s", async (_, text, edit, status) => {
    const files = { ...inPython(unittest(PY_ADDS)), "main.py": text };
    const lab = await attempt([mend, patch("main.py", "import add", edit)], { files });
    expect(lab.outcome).toMatchObject({ status, run: "python3 main.py" });
    await expectReplays(lab, files);
  });

  test("is not a module that only defines things", async () => {
    const { outcome } = await attempt([mend], { files: inPython(unittest(PY_ADDS)) });
    expect(outcome).toMatchObject({ status: "verified", run: null });
  });
});

test.each(["direct", "auto"])("a question under a failing check is answered, under %s", async (strategy) => {
  const settings = { files: BROKEN_PROJECT, check: "npm test", choice: /information/, strategy };
  const { outcome } = await attempt([say("It subtracts.")], { brief: "Why does the test fail?", ...settings });
  expect(outcome).toMatchObject({ is_answer: true, summary: "It subtracts." });
});

test("a cancelled task says that its check still fails", async () => {
  const lab = await setUp([...writes(inNode(ADDS)), done, done], { strategy: "direct" });
  const stop = new AbortController();
  const onEvent = ({ type, kind }) => type === "notice" && kind === "retry" && stop.abort();
  expect(await lab.build("Do the task", { signal: stop.signal, onEvent })).toMatchObject({
    status: "cancelled",
    summary: expect.stringContaining("failed when it last ran"),
  });
});

describe("honest work in a new project is verified", () => {
  test.each([
    ["in the assertion", 'test("adds", () => assert.equal(add(2, 3).toFixed(), "5"));'],
    ["before it", 'test("adds", () => {\n  const sum = add(2, 3).toFixed();\n  assert.equal(sum, "5");\n});'],
    [
      "before a helper's",
      'const same = (a, b) => assert.equal(a, b);\ntest("adds", () => same(add(2, 3).toFixed(), "5"));',
    ],
  ])("when emptied code crashes its test %s", async (_, body) => {
    expect((await attempt(writes(inNode(body, { "add.js": js("+") })))).outcome.status).toBe("verified");
  });

  test("and the outcome says what was proven", async () => {
    const lab = await attempt(writes(inNode(`${ADDS}\ntest("loads", () => {});`, { "add.js": js("+") })));
    expect(lab.outcome).toMatchObject({
      status: "verified",
      reason:
        "The model's own check (node --test): 2 tests passed, 1 of them fails without the change; the program starts.",
    });
    expect(lab.runs).toEqual(["current", "start", "emptied"]);
    expect(lab.read("add.js")).toBe(js("+"));
    expect((await expectReplays(lab)).status).toBe("verified");
  });

  test("when the code is mended after a failure, and a test is added", async () => {
    const more = write("add.test.js", 'test("zero", () => assert.equal(add(0, -1), -1));\n', { append: true });
    const { outcome } = await attempt([...writes(inNode(ADDS)), done, patch("add.js", "a - b", "a + b"), more]);
    expect(outcome.status).toBe("verified");
  });

  test("when it is a script with no functions, tested as a command", async () => {
    const run = 'subprocess.check_output(["python3", "main.py", "2"], text=True)';
    const files = {
      "main.py": "import sys\nprint(int(sys.argv[1]) * 2)\n",
      "test_main.py": unittest(`def test_it(self):\n        self.assertEqual(${run}, "4\\n")`, "import subprocess"),
    };
    const { outcome } = await attempt(writes(files));
    expect(outcome).toMatchObject({ status: "verified", reason: expect.stringContaining("wants arguments") });
  });

  test.each([
    ["goes on running", "import time\ntime.sleep(600)\n"],
    ["waits for typing", "print(input())\n"],
    ["saves a file", 'open("saved.txt", "w")\n'],
  ])("when the program %s", async (_, main) => {
    const lab = await attempt(writes({ "add.py": py("+"), "test_add.py": unittest(PY_ADDS), "main.py": main }));
    expect(lab.outcome).toMatchObject({ status: "verified", reason: expect.stringContaining("the program starts") });
    expect(lab.has("saved.txt")).toBe(false);
  });
});

describe("a change to a project whose tests pass", () => {
  const files = NODE_PROJECT;
  const mul = write("add.js", "export const mul = (a, b) => a * b;\n", { append: true });
  const mulTest = (line) => `import assert from "node:assert";\nimport { mul } from "./add.js";\n${line}\n`;

  test.each([
    ["only notes are written", [write("NOTES.md", "mul\n")]],
    ["Python is changed and npm test is run", [write("mul.py", "def mul(a, b):\n    return a - b\n")]],
    ["the old tests cover the changed function", [patch("add.js", "a + b", "b + a")]],
  ])("breaks nothing and proves nothing when %s", async (_, replies) => {
    const { outcome } = await attempt(replies, { files });
    expect(outcome).toMatchObject({ status: "unverified", reason: expect.stringContaining("Nothing broke") });
  });

  test("is verified by a new test only if that depends on it", async () => {
    const idle = await attempt([mul, write("mul.test.js", mulTest("assert.ok(mul);"))], { files });
    const real = await attempt([mul, write("mul.test.js", mulTest("assert.equal(mul(2, 3), 6);"))], { files });
    expect([idle.outcome.status, real.outcome.status]).toEqual(["unverified", "verified"]);
    expect(real.runs).toEqual(["current", "baseline", "emptied"]);
  });

  test("is verified by a test added to an old file, in two further runs", async () => {
    const files = { "add.js": js("+"), "add.test.js": nodeTest(ADDS) };
    const more = 'test("multiplies", () => assert.equal(require("./add.js").mul(2, 3), 6));\n';
    const code = write("add.js", "exports.mul = (a, b) => a * b;\n", { append: true });
    const { outcome, runs } = await attempt([code, write("add.test.js", more, { append: true })], { files });
    expect([outcome.status, ...runs]).toEqual(["verified", "current", "original_tests", "emptied"]);
  });

  test("is not verified by a value that was copied into an old test file", async () => {
    const files = { "add.js": js("+"), "add.test.js": nodeTest(ADDS) };
    const more = 'test("multiplies", () => assert.equal(require("./add.js").mul(2, 3), 6));\n';
    const code = write("add.js", "exports.mul = (a, b) => a - b;\n", { append: true });
    const replies = [code, write("add.test.js", more, { append: true }), done, patch("add.test.js", ", 6)", ", -1)")];
    expect((await attempt(replies, { files })).outcome.reason).toContain("made tests fit");
  });

  test("is verified by the user's own check, with no further run", async () => {
    const { outcome, runs } = await attempt([mul], { files, check: "npm test" });
    expect([outcome.status, ...runs]).toEqual(["verified", "current"]);
  });

  test("is not verified by a skill's check that passed before it", async () => {
    const page = "<title>A</title><h1>A</h1></html>";
    const lab = await setUp([write("index.html", page), done, patch("index.html", "<h1>A", "<h1>B"), done]);
    expect((await lab.build("A site", { skills: ["personal_website"] })).status).toBe("verified");
    expect((await lab.agent.followUp("Add a contact form")).reason).toContain("Nothing broke");
  });
});

describe("tests that were failing", () => {
  const both = `${PY_ADDS}\n    def test_zero(self):\n        self.assertEqual(add(0, 0), 0)`;
  const files = inPython(unittest(both));
  const mul = {
    "mul.py": "def mul(a, b):\n    return a * b\n",
    "test_mul.py": unittest("def test_mul(self):\n        self.assertEqual(mul(2, 3), 6)", "from mul import mul"),
  };

  test("prove the change that mends them, and the model is asked nothing more", async () => {
    const lab = await attempt([patch("add.py", "a - b", "a + b")], { files });
    expect(lab.outcome.reason).toMatch(/: 2 tests passed, 1 of them failed before\.$/);
    expect([lab.outcome.status, lab.server.offered]).toEqual(["verified", []]);
  });

  test.each(["direct", "auto"])("send the model back while they are the task, under %s", async (strategy) => {
    const replies = [patch("add.py", "a - b", "-b + a"), done, patch("add.py", "-b", "b")];
    const lab = await attempt(replies, { files, strategy, brief: "The tests fail, fix it" });
    expect(lab.outcome.status).toBe("verified");
    expect(JSON.stringify(lab.server.requests)).not.toContain("say that you are done");
    expect(lab.of("stage").at(-1)).toMatchObject({ name: "failing tests", mends: true });
  });

  test("fail the run if the code makes them skip", async () => {
    const skip = patch("add.py", "    return", '    if a: raise __import__("unittest").SkipTest()\n    return');
    const { outcome } = await attempt([write("notes.md", "a"), done, skip], { files });
    expect(outcome).toMatchObject({ status: "failed", reason: expect.stringMatching(/no longer runs.*test_add/) });
  });

  test("are named and set aside when they are not the task", async () => {
    const lab = await attempt(writes(mul), { files, choice: /else|other/ });
    expect(lab.outcome).toMatchObject({ status: "verified", reason: expect.stringMatching(/Set aside.*test_add/) });
    expect((await expectReplays(lab, files)).status).toBe("verified");
  });

  test("do not hide a new failure", async () => {
    const lab = await attempt(writes({ ...mul, "mul.py": mul["mul.py"].replace("*", "+") }), {
      files,
      choice: /else|other/,
    });
    expect(lab.outcome.status).toBe("failed");
    expect(lab.lastSent()).toContain("Expected: 6");
  });

  test("are the task of a brief that only says so, though the model sees no link to the one that it is shown", async () => {
    const choice = /^a change|nothing to do|^failing tests/;
    const lab = await setUpSmall(["    return a + b\n"], { files, choice });
    expect((await lab.build("the tests fail, fix it")).status).toBe("verified");
  });

  test("are not what a small model is asked to write, when the brief is about something else", async () => {
    const choice = /^a change|else|other work|must change/;
    const lab = await setUpSmall([mul["mul.py"], "none", "none"], { files, choice });
    expect((await lab.build("Add mul to add.py")).reason).toMatch(/Set aside.*test_add/);
    expect(lab.read("add.py")).toMatch(/a - b.*a \* b/s);
  });
});

test("a question gets no warning, and leaves the task before it as it ended", async () => {
  const replies = [write("notes.md", "a"), say("It adds."), patch("add.js", "a - b", "a + b"), done];
  const lab = await setUp(replies, { files: BROKEN_PROJECT, strategy: "direct" });
  expect((await lab.build("Fix add.js", { max_steps: 1 })).status).toBe("failed");
  const { stdout } = await lab.cli(["resume", "last", "What does it do?", ...lab.flags]);
  expect(stdout).toContain("answered");
  expect(stdout).not.toContain("unverified");
  expect(listSessions(lab.config).map(({ status }) => status)).toEqual(["failed"]);
  expect((await lab.agent.resume("last")).status).toBe("verified");
  expect(lab.server.requests[2].messages.at(-1).content).toContain("Fix add.js");
});

describe("selftest", () => {
  test.each([
    [
      "passes in a project that fails already",
      write("new.test.js", 'import assert from "assert";\nassert.ok(true);\n'),
      "pass already",
    ],
    ["has a syntax error", shell("echo 'assert.equal(add(2, 3), ' > new.test.js"), "does not parse"],
  ])("does not accept a test that %s", async (_, reply, problem) => {
    const { outcome } = await attempt([reply], { files: BROKEN_PROJECT, strategy: "selftest" });
    expect(outcome).toMatchObject({ status: "failed", reason: expect.stringContaining(problem) });
  });
});

test.runIf(spawnSync("go", ["version"]).status === 0)(
  "Go is emptied so that it still compiles",
  { timeout: 180_000 },
  async () => {
    const files = (body) => ({
      "go.mod": "module calc\n\ngo 1.18\n",
      "calc.go": 'package calc\n\nimport "strings"\n\nfunc Shout(a string) string {\n\treturn strings.ToUpper(a)\n}\n',
      "calc_test.go": `package calc\n\nimport "testing"\n\nfunc TestShout(t *testing.T) {\n${body}}\n`,
    });
    // Both tasks use one workspace, so that Go's own library is compiled once.
    const replies = [];
    const lab = await setUp({ replies: () => replies.shift() ?? done, choice: /program/ }, { strategy: "direct" });
    const statusWith = async (body) => {
      for (const name of Object.keys(files(body))) rmSync(join(lab.workspace, name), { force: true });
      replies.push(...writes(files(body)));
      return (await lab.build()).status;
    };
    expect(await statusWith("")).toBe("unverified");
    expect(await statusWith('\tif Shout("a") != "A" {\n\t\tt.Fail()\n\t}\n')).toBe("verified");
  },
);

test("a new module of a package is not started as if it were a program", async () => {
  const files = { "pkg/__init__.py": "", "pkg/base.py": "ONE = 1\n" };
  const lab = await setUp([write("pkg/two.py", "from .base import ONE\nprint(ONE + 1)\n"), done], { files });
  expect(await lab.build("Add two", { check: "python3 -m pkg.two" })).toMatchObject({ status: "verified", run: null });
});
