import { spawnSync } from "node:child_process";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { checkout, put, scratch } from "./support/harness.js";

const PROGRAMS = {
  python: {
    start: ["python3", "main.py"],
    tool: 'from command_line import run\ndef scale(name, factor=2):\n    if factor < 0:\n        raise ValueError("Too small")\n    return {name.upper(): 0.1 * 3 / factor}\nrun(scale)\n',
    sums: 'from command_line import run\ndef area(width, height):\n    return "wide" if width == "max" else width * height / 2\nrun(area, {"takes": "numbers"})\n',
    organiser:
      "from command_line import run_commands\nfrom collections import Counter\nclass Stock:\n    def __init__(self):\n        self.left = Counter()\n        self.days = {}\n    def add_item(self, name, count):\n        self.left[name] += count\n        self.days[count] = {name}\n    def show(self):\n        return [*self.left.items(), self.days[2]]\nrun_commands(Stock)\n",
  },
  node_cli: {
    start: [process.execPath, "cli.js"],
    tool: 'function scale(name, factor = 2) {\n  if (factor < 0) throw new Error("Too small");\n  return { [name.toUpperCase()]: (0.1 * 3) / (Number(factor) || factor.no.such) };\n}\nrequire("./command-line.cjs").run(scale);\n',
    sums: 'function area(width, height) {\n  return width === "max" ? "wide" : (width * height) / 2;\n}\nrequire("./command-line.cjs").run(area, { takes: "numbers" });\n',
    organiser:
      'class Stock {\n  left = new Map();\n  days = {};\n  addItem(name, count) {\n    this.left.set(name, (this.left.get(name) ?? 0) + count);\n    this.days[count] = new Set([name]);\n  }\n  show() {\n    return [...this.left, this.days[2]];\n  }\n}\nrequire("./command-line.cjs").runCommands(Stock);\n',
  },
};

describe.each(Object.entries(PROGRAMS))("the %s starter", (skill, { start: [runner, file], tool, sums, organiser }) => {
  const commandOf = (code) => {
    const cwd = scratch();
    cpSync(join(checkout, "context/skills", skill, "starter"), cwd, { recursive: true });
    put(cwd, { [file]: code });
    return (...words) => {
      const { status, stdout, stderr } = spawnSync(runner, [file, ...words], { cwd, encoding: "utf8" });
      return `${status} ${stdout}${stderr}`.trim();
    };
  };

  test("makes a command of a function, whose errors are short", () => {
    const run = commandOf(tool);
    expect([run("a"), run("7"), run("a", "-1")]).toEqual(["0 A: 0.15", "0 7: 0.15", "1 Error: Too small"]);
    expect(run()).toMatch(/^2 Usage: \w+ \S+ NAME \[FACTOR\]$/);
    expect(run("a", "0")).toMatch(/^70 \w+Error: .*\nat \w+\.\w+:\d: return/);
  });

  test("names a word that stands where a number is needed, unless the function can use it", () => {
    const run = commandOf(sums);
    expect([run("3", "4"), run("max", "4")]).toEqual(["0 6", "0 wide"]);
    expect(run("3", "4cm")).toBe('1 Error: "4cm" is not a number like 12 or 0.5. Give WIDTH HEIGHT.');
  });

  test("makes commands of a class, whose data is there in the next run", () => {
    const run = commandOf(organiser);
    expect([run("add", "jam", "2"), run("add-item", "jam", "3")]).toEqual(["0 Done.", "0 Done."]);
    expect(run("show")).toBe("0 jam, 5\njam");
    expect([run("add", "jam", "0"), run("add", "jam", "0")]).toEqual(["0 Done.", "0 Nothing changed."]);
    expect(run("add", "plum", "jam", "2")).toMatch(/^1 Error: too many words for NAME COUNT. Put quotes/);
    expect(run("eat")).toMatch(/^2 Usage: .* add-item NAME COUNT\nUsage: .* show$/);
  });
});
