import { describe, expect, test } from "vitest";
import { attempts, expectReplays, prompts, setUpSmall } from "./support/drafts.js";

const PRICE = "A tool that prices a parcel: 2 for each kilo, and 5 more abroad. 3 and 1 gives 11";
const PLAN = " 2 for each kilo => by_weight(kilos)\n2. 5 more abroad => by_place(abroad)";
const NO_PROBES = "";

describe("plan", () => {
  test.each([
    [
      "python",
      [
        "    return kilos * 2",
        "    return 5 if abroad else 0",
        " price(kilos, abroad):\n    return by_weight(kilos) + by_place(abroad)",
      ],
      ["parts/by_weight.py", "parts/by_place.py"],
    ],
    [
      "node_cli",
      [
        "  return kilos * 2;\n}",
        "  return abroad ? 5 : 0;\n}",
        " price(kilos, abroad) {\n  return by_weight(kilos) + by_place(abroad);\n}",
      ],
      ["parts/by_weight.cjs", "parts/by_place.cjs"],
    ],
  ])("under %s, each function gets a file and a context, and the program joins them", async (skill, bodies, parts) => {
    const lab = await setUpSmall(["3 1 => 11", NO_PROBES, PLAN, ...bodies, bodies[2]], {
      strategy: "plan",
      skills: [skill],
    });
    const outcome = await lab.build(PRICE);
    expect(outcome).toMatchObject({ status: "verified", files: expect.arrayContaining(parts) });
    const [helper, , main] = prompts(lab).slice(3);
    expect(helper).not.toContain("must return");
    expect(main).toMatch(/\(3, 1\) must return 11.*written already.*by_weight\(kilos\)/s);
    await expectReplays(lab);
  });

  test("with no usable plan, the tool is one file", async () => {
    const code = "def price(kilos, abroad):\n    return kilos * 2 + abroad * 5";
    const lab = await setUpSmall(["3 1 => 11", NO_PROBES, "I would not split it.", code, code], { strategy: "plan" });
    const { status, files } = await lab.build(PRICE);
    expect([status, files.filter((path) => path.startsWith("parts"))]).toEqual(["verified", []]);
  });
});

describe("review", () => {
  const files = {
    "half.py": "def half(n):\n    return n\n",
    "test_half.py":
      "import unittest\nfrom half import half\n\nclass T(unittest.TestCase):\n    def test_it(self):\n        self.assertEqual(half(8), 4)\n",
  };
  const settings = { strategy: "review", files, check: "python3 -m unittest", review_rounds: 1 };
  const brief = "Fix half in half.py. It must refuse a negative number.";
  const halved = "    return n / 2";
  const knows = files["half.py"];

  test("a sentence of the brief that the code does not keep goes back to the model", async () => {
    const mended = "def half(n):\n    if n < 0:\n        raise ValueError(n)\n    return n / 2";
    const lab = await setUpSmall([halved, mended], { ...settings, knows, choice: /No, the code/ });
    expect(await lab.build(brief)).toMatchObject({ status: "verified" });
    expect(prompts(lab).at(-1)).toMatch(/does not yet do this:.*It must refuse a negative number\./s);
    expect(lab.read("half.py")).toContain("raise ValueError");
  });

  test("a correction that breaks the check is not kept", async () => {
    const lab = await setUpSmall([halved, "def half(n):\n    raise ValueError(n)"], {
      ...settings,
      knows,
      choice: /No, the code/,
    });
    expect(await lab.build(brief)).toMatchObject({ status: "verified" });
    expect(lab.read("half.py")).toBe(`def half(n):\n${halved}\n`);
  });
});

describe("selftest", () => {
  const files = { "text.py": "def shout(text):\n    return text.upper()\n" };
  const twice = "def twice(text):\n    return text + text";

  test("in a project with no tests, the brief's example is a failing test before there is code", async () => {
    const lab = await setUpSmall([twice], { strategy: "selftest", files });
    const outcome = await lab.build('Add twice(text) to text.py: twice("ab") gives "abab".');
    expect(outcome).toMatchObject({ status: "verified", reason: expect.stringContaining("the brief's examples") });
    expect(lab.of("check")[0].result.passed).toBe(false);
    expect(lab.read("test_text_twice.py")).toContain('twice("ab"), "abab"');
    await expectReplays(lab, files);
  });

  test("a made-up value that the drafts agree against is skipped", async () => {
    const cases = 'twice("a") => "aa"\ntwice("bc") => "bbcc"';
    const lab = await setUpSmall(["none", cases, twice, "def twice(text):\n    return text * 2"], {
      strategy: "selftest",
      files,
    });
    expect((await lab.build("Add twice(text) to text.py, which repeats a text.")).status).not.toBe("failed");
    expect(attempts(lab)).toHaveLength(2);
    expect(lab.read("test_text_twice.py")).toMatch(/skip\(.*\n.*\n.*"bbcc"/);
  });
});

test("delegate gives each program to a child, which chooses its own skill", async () => {
  const parts = ["Write double.py with double(n): double(2) gives 4.", "Write half.js with half(n): half(8) gives 4."];
  const lab = await setUpSmall(
    [
      parts.map((part) => `- ${part}`).join("\n"),
      "def double(n):\n    return n * 2",
      "function half(n) {\n  return n / 2;\n}\nmodule.exports = { half };",
    ],
    { strategy: "delegate", choice: /name of a file/ },
  );
  expect(await lab.build(parts.join(" "))).toMatchObject({
    status: "verified",
    reason: expect.stringMatching(/task_1\/ is verified.*task_2\/ is verified/s),
    files: expect.arrayContaining(["task_1/double.py", "task_2/half.js"]),
  });
  await expectReplays(lab);
});

test("delegate's run command is a child's own", async () => {
  const parts = ["A Python tool that doubles: 2 gives 4.", "A Python tool that halves: 8 gives 4."];
  const drafts = [
    ["2 => 4", "n * 2"],
    ["8 => 4", "n / 2"],
  ].flatMap(([example, body]) => [example, "", `def f(n):\n    return ${body}\n`]);
  const lab = await setUpSmall([parts.map((part) => `- ${part}`).join("\n"), ...drafts], {
    strategy: "delegate",
    skills: ["python"],
    max_drafts: 1,
  });
  expect(await lab.build(parts.join(" "))).toMatchObject({
    run: "cd task_1 && python3 main.py 2",
    reason: expect.stringContaining("Run it: cd task_2 && python3 main.py 8"),
  });
});
