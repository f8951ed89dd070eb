import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { withFixes } from "../core/solve/fixes.js";
import { callsWrittenIn, spelledFor } from "../core/solve/written-calls.js";
import { prompts, setUpSmall } from "./support/drafts.js";
import { say } from "./support/harness.js";

describe("a call that a brief writes out", () => {
  test("is read with its result, whatever the values and whatever stands between", () => {
    const value = fc.jsonValue({ maxDepth: 2 }).map((each) => JSON.stringify(each).replaceAll("e+", "e"));
    const between = fc.constantFrom(" == ", " => ", " ➞ ", " returns ", " should return ", " # ", " -> ");
    const found = fc.property(fc.array(value, { maxLength: 3 }), between, value, (values, link, gives) => {
      const call = `pad(${values.join(", ")})`;
      fc.pre(call.length + gives.length < 500);
      expect(callsWrittenIn(`For example, ${call}${link}${gives}.\n`, ["pad"])).toEqual([{ call, gives }]);
    });
    fc.assert(found, { seed: 1, numRuns: 200 });
  });

  test.each([
    "pad(text, width) returns 4",
    "pad(3) is 2 + 1",
    "pad(3) takes 2 seconds",
    "other(3) => 4",
    "pad(3) must not return 0.",
    "pad(3) != 4",
    "pad(3) > 4",
  ])("is not found in: %s", (text) => {
    expect(callsWrittenIn(text, ["pad"])).toEqual([]);
  });
});

test("a stub in the brief begins the reply, keeps its docstring, and is held to its examples", async () => {
  const stub = 'def root(n):\n    """The whole square root.\n    root(17) == 4\n    """\n';
  const lab = await setUpSmall([() => say("    return math.isqrt(n)")]);
  const outcome = await lab.build(`Write root.py, completing this:\n\n\`\`\`python\n${stub}\`\`\``);
  expect(outcome).toMatchObject({ status: "verified", reason: expect.stringContaining("from the brief") });
  expect(lab.read("root.py")).toContain(`import math\n${stub}    return math.isqrt(n)`);
  expect(prompts(lab)).toEqual([expect.not.stringContaining("square root")]);
});

test("a stub's reply ends at a definition that it does not use, and `true` in its examples is Python's True", async () => {
  const stub = 'def odd(n, strict):\n    """odd(3, false) => true\n    odd(4, false) => false\n    """\n';
  const code = "    return rest(n) == 1\n\ndef rest(n):\n    return n % 2\n";
  const lab = await setUpSmall([() => say(`${code}\ndef solution():\n    import unittest\n    class T(`)]);
  expect((await lab.build(`Write odd.py:\n\`\`\`python\n${stub}\`\`\``)).status).toBe("verified");
  expect(lab.read("odd.py").trimEnd()).toBe(stub + code.trimEnd());
});

test("a value is spelled for its language, and the words in a text are left", () => {
  const givesIn = (path, gives) => spelledFor(path, { call: "f()", gives }).gives;
  expect(givesIn("a.py", '[true, "true", {"a": null}]')).toBe('[True, "true", {"a": None}]');
  expect([givesIn("a.js", "None"), givesIn("a.js", "None of them")]).toEqual(["null", "None of them"]);
});

test("every example in a brief is a test, however many there are", async () => {
  const examples = [1, 2, 3, 4, 5, 6, 7, 8].map((n) => `size(${n}) == ${n}`).join(", ");
  const lab = await setUpSmall(["def size(n):\n    return n\n", "def size(n):\n    return abs(n)\n"]);
  const outcome = await lab.build(`Write size.py with size(n): ${examples} and size(-9) == 9`);
  expect([outcome.reason.slice(0, 10), lab.read("size.py").includes("abs")]).toEqual(["9 examples", true]);
});

test.each([
  ["a.py", "def f(a):\n    return Counter(a)", "from collections import Counter\ndef f(a):\n    return Counter(a)"],
  ["a.py", "def f(calendar):\n    return calendar.days", undefined],
  ["a.mjs", "export function f() {\n  const a = 1;\n  a *= 2;\n}", "export function f() {\n  let a = 1;\n  a *= 2;\n}"],
  ["a.mjs", "export const a = 1;\nmodule.exports = a;\n", "export const a = 1;\n"],
])("a habitual slip in %s is corrected, and other code is left: %s", (path, draft, fixed) => {
  expect(withFixes(path, draft)).toBe(fixed ?? draft);
});

test("where a reply cannot be begun, the stub stays in the prompt", async () => {
  const stub = 'def two():\n    """Gives a pair.\n    two() == 2\n    """\n';
  const lab = await setUpSmall([() => say(`\`\`\`python\n${stub}    return 2\n\`\`\``)], {
    provider: "lmstudio",
    context_window: 2048,
  });
  expect((await lab.build(`Write two.py:\n\`\`\`python\n${stub}\`\`\``)).status).toBe("verified");
  expect(prompts(lab)).toEqual([expect.stringContaining("Gives a pair")]);
});
