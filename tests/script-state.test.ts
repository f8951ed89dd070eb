import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ScriptAgent, ScriptState, UsageError } from "../index.js";
import { js, scriptLab, taskOf } from "./support/script.js";

test("nothing lasts without a state, and agents that share one keep apart", async () => {
  const lab = await scriptLab(() => js("var seen; seen = [...(seen ?? []), input]; done(seen)"));
  expect([await lab.ask({}, 1), await lab.ask({}, 2)]).toEqual([[1], [2]]);
  const state = new ScriptState();
  const [first, second] = [1, 2].map(() => taskOf(new ScriptAgent(lab.config, { state })));
  expect([await first(1), await second(2), await first(3)]).toEqual([[1], [2], [1, 3]]);
  expect(lab.lastSent()).toContain("Your variables:\nseen = [1]");
  expect(state.namespaces).toEqual(["agent", "agent2"]);
});

test("overlapping calls, and the functions that they return, keep their own variables", async () => {
  const lab = await scriptLab(() => js("const factor = input; await meet(); done((n) => n * factor)"), {
    state: new ScriptState(),
  });
  const waiting = [];
  const meet = (resolve) => waiting.push(resolve) > 1 && waiting.map((release) => release());
  lab.agent.expose("meet", () => new Promise(meet));
  const [double, triple] = await Promise.all([lab.ask({}, 2), lab.ask({}, 3)]);
  await lab.ask({}, 100);
  expect([double(5), triple(5)]).toEqual([10, 15]);
});

test("a toolkit is saved, reopened, reworked and offered to another agent by its signatures", async () => {
  const state = new ScriptState();
  const lab = await scriptLab(
    [
      js(`const SEPARATOR = "-", seen = new Map([["day", new Date(5)]]), alias = seen;
        function words(text: string) { return text.split(" "); }
        const slug = (text: string) => words(text).join(SEPARATOR);
        class Base { size() { return rate; } }
        class Derived extends Base {}
        const tools = { shout(text) { return slug(text).toUpperCase(); } };
        done(0)`),
      js("help('words')"),
      js(
        "function words(text) { return text.trim().split(/ +/); }\ndone([tools.shout(' a  b'), new Derived().size(), seen, alias === seen])",
      ),
      js("done(kit.slug(' x  y '))"),
    ],
    { name: "smith", state },
  );
  await lab.ask();
  const path = join(lab.root, "kept/state.json");
  expect(await state.save(path)).toEqual([]);

  const reopened = await ScriptState.open(path);
  const smith = new ScriptAgent(lab.config, { name: "smith", state: reopened }).expose("rate", 3);
  expect(await taskOf(smith)()).toEqual(["A-B", 3, new Map([["day", new Date(5)]]), true]);
  expect(lab.lastSent()).toContain('text.split(" ")');
  expect(String(await smith.view())).toContain('SEPARATOR = "-"');

  const user = new ScriptAgent(lab.config).expose("kit", await reopened.toolkit("smith"), "Text helpers");
  expect(await taskOf(user)()).toBe("x-y");
  const prompt = JSON.stringify(lab.server.requests.at(-1));
  expect(prompt).toMatch(/slug\(text\).*words\(text\)/);
  expect(prompt).not.toContain("split");
});

test("what cannot be saved is named, and left out only on request", async () => {
  const state = new ScriptState();
  const code = `const n = 1, fine = (x) => x + n, counter = ((n) => () => n++)(0), scaled = (x) => x * input;
    const host = { now }, pending = Promise.resolve(), box = new (class Box {})(), bound = fine.bind(null);
    globalThis.stray = 1; done(0)`;
  const lab = await scriptLab([js(code)], { state });
  lab.agent.expose("now", Date.now);
  await lab.ask();
  const path = join(lab.root, "state.json");
  await expect(state.save(path)).rejects.toThrow(/agent\.counter: .*closes over "n".*partial/s);
  expect(existsSync(path)).toBe(false);
  const unsaved = await state.save(path, { partial: true });
  expect(unsaved.map(({ name }) => name).sort()).toEqual([
    "bound",
    "box",
    "counter",
    "host",
    "pending",
    "scaled",
    "stray",
  ]);
  expect((await (await ScriptState.open(path)).toolkit("agent")).fine(1)).toBe(2);
});

test("a damaged, foreign or newer file does not open", async () => {
  const state = new ScriptState();
  const lab = await scriptLab([js("const one = () => 1; done(0)")], { state });
  await lab.ask();
  const path = join(lab.root, "state.json");
  await state.save(path);
  const text = readFileSync(path, "utf8");
  const damages = [
    [text.slice(0, -20), "Cannot open"],
    ["{}", "not a saved state"],
    [text.replace('"version": 1', '"version": 2'), "format 2"],
    [text.replace("() => 1", "() =>"), "one cannot be restored"],
  ];
  for (const [damaged, message] of damages) {
    writeFileSync(path, damaged);
    await expect(ScriptState.open(path)).rejects.toThrow(message);
  }
  await expect(ScriptState.open(join(lab.root, "missing.json"))).rejects.toThrow(UsageError);
});
