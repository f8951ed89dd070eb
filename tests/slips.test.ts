import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { syntaxError } from "../helpers/code/index.js";
import { slipsIn } from "../helpers/code/slips.js";
import { expectReplays, prompts, setUpSmall } from "./support/drafts.js";

const BRIEF = "the tests fail, fix it";
const told = (lab) => lab.of("stage").findLast(({ name }) => name === "small changes")?.summary;

describe("a slip in one line", () => {
  const python = (body, cases = 25) => ({
    "shop.py":
      `\uFEFFclass Shop:\n    def price(self, count):\n        """Ten or more are cheaper."""\n${body}\n\ndef name():\n    return "Café"\n`.replaceAll(
        "\n",
        "\r\n",
      ),
    "test_shop.py": `import unittest\nfrom shop import Shop, name\nclass T(unittest.TestCase):\n${Array.from(
      { length: cases },
      (_, n) =>
        `    def test_${n}(self):\n        self.assertEqual((name(), Shop().price(${n})), ("Café", ${n * (n >= 10 ? 2 : 3)}))\n`,
    ).join("")}`,
  });
  const body = (condition) => `        if ${condition}:\n            return count * 2\n        return count * 3`;
  const check = "python3 -m unittest";

  test("is mended with no draft, and no other byte changes", async () => {
    const files = python(body("count > 10"));
    const lab = await setUpSmall([], { files, check, choice: />= 10/, knows: files["shop.py"] });
    expect(await lab.build(BRIEF)).toMatchObject({ status: "verified", files: ["shop.py"] });
    expect(lab.read("shop.py")).toBe(python(body("count >= 10"))["shop.py"]);
    expect(told(lab)).toMatch(/2 pass every test, and the model chose: if count >= 10: \(shop.py:4\)$/);
    expect(lab.server.offered).toEqual([["if count >= 10:", "if count > 9:"]]);
    await expectReplays(lab, files);
  });

  test("is mended under node:test", async () => {
    const lib = (sign) =>
      `const half = (n) => n / 2;\nexport function last(n) {\n  if (n === 7) return half(n) ${sign} 5;\n  return n;\n}\n`;
    const tests = `import assert from "node:assert";\nimport test from "node:test";\nimport { last } from "./lib.mjs";\nfor (let n = 0; n < 25; n++) test("case " + n, () => assert.equal(last(n), n === 7 ? 8.5 : n));\n`;
    const files = { "lib.mjs": lib("-"), "lib.test.mjs": tests };
    const lab = await setUpSmall([], { files, check: "node --test", knows: lib("-") });
    expect((await lab.build(BRIEF)).status).toBe("verified");
    expect(lab.read("lib.mjs")).toBe(lib("+"));
  });

  test("of another kind is mended by the model, which is shown only the code before the line", async () => {
    const files = python(body("count > 14"));
    const right = python(body("count >= 10"))["shop.py"];
    const lab = await setUpSmall([], { files, check, knows: right });
    expect((await lab.build(BRIEF)).status).toBe("verified");
    expect(lab.read("shop.py")).toBe(right);
    expect(told(lab)).toMatch(/one passes every test: if count >= 10: \(shop.py:4\)$/);
    expect(prompts(lab).join()).not.toContain("count > 14");
  });

  test.each([
    ["that no small change mends", python(body("count > 14")), /^None of \d+ changes/],
    ["that too few tests would judge", python(body("count > 10"), 12), /^undefined$/],
  ])("%s is left to the model", async (_, files, summary) => {
    const lab = await setUpSmall([`${body("count >= 10").replaceAll("        ", "    ")}\n`], {
      files,
      check,
      knows: files["shop.py"],
    });
    expect((await lab.build(BRIEF)).status).toBe("verified");
    expect(String(told(lab))).toMatch(summary);
    expect(prompts(lab).at(-1)).toMatch(/count > 1[04]/);
  });
});

test.each([
  [
    "a.py",
    "if not a and b is None: f(a, b)",
    [
      "if a and b is None: f(a, b)",
      "if not a or b is None: f(a, b)",
      "if not a and b is not None: f(a, b)",
      "if not a and b is None: f(b, a)",
    ],
  ],
  [
    "a.py",
    "x = 'é' + max(y[i], 1, 1) - 1",
    ["x = 'é' + min(y[i], 1, 1) - 1", "x = 'é' + max(y[i - 1], 1, 1) - 1", "x = 'é' + max(y[i], 1, 1)"],
  ],
  [
    "a.js",
    "if (done) n += Math.min(a, b, 0);",
    ["if (!done) n += Math.min(a, b, 0);", "if (done) n -= Math.min(a, b, 0);", "if (done) n += Math.max(a, b, 0);"],
  ],
])("the slips in %s `%s` include the usual ones", async (path, line, wanted) => {
  expect((await slipsIn(path, `${line}\n`, [1])).map(({ text }) => text)).toEqual(expect.arrayContaining(wanted));
});

test("a slip changes code alone, on the line given, and the file still parses", async () => {
  const atom = fc.constantFrom("a", "b[i]", "1", "0", "f(a, b)", '"x < 1 + y"', "max");
  const operator = fc.constantFrom("+", "-", "*", "<", ">=", "==");
  const property = fc.asyncProperty(
    atom,
    operator,
    atom,
    fc.constantFrom("py", "js"),
    async (left, sign, right, ending) => {
      const comment = `${ending === "py" ? "#" : "//"} a < 1`;
      const line = `x = ${left} ${sign} ${right} ${comment}`;
      const slips = await slipsIn(`a.${ending}`, `y = 1 + 2\n${line}\n`, [2]);
      expect(slips.length).toBeGreaterThan(0);
      for (const slip of slips) {
        expect([slip.line, await syntaxError(`a.${ending}`, `${slip.text}\n`)]).toEqual([2, undefined]);
        expect(slip.text.endsWith(comment)).toBe(true);
        expect(slip.text.match(/".*?"/g)).toEqual(line.match(/".*?"/g));
      }
    },
  );
  await fc.assert(property, { seed: 3, numRuns: 60 });
});
