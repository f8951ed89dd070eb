import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { settingsSchema } from "../core/settings.js";
import { LLMConfig, listSkills, loadContext, loadSkills, UsageError } from "../index.js";
import { checkout, done, put, scratch, setUp, write } from "./support/harness.js";

function home(files = {}) {
  const folder = put(scratch(), files);
  vi.stubEnv("BRIEFSMITH_HOME", folder);
  return folder;
}
const asWindowsSavesIt = (text) => `\uFEFF\r\n${text.replaceAll("\n", "\r\n")}`;

describe("settings", () => {
  test("have defaults, and the log folder is prepared", () => {
    const folder = home();
    expect(LLMConfig.load()).toMatchObject({
      max_steps: 40,
      keep_last_messages: 4,
      shell_timeout_s: 60,
      sandbox: "on",
      network: false,
    });
    expect(JSON.parse(readFileSync(join(folder, "logs/agent.log.json"), "utf8"))).toEqual([]);
  });

  test("the shipped file names every one of them, with a value that is valid", () => {
    const lines = readFileSync(join(checkout, "config.yaml"), "utf8").match(/(?<=^# )[a-z_]+: .*/gm);
    expect(lines.map((line) => line.split(":")[0]).sort()).toEqual(Object.keys(settingsSchema.shape).sort());
    home({ "config.yaml": lines.filter((line) => !/^(provider|api_key_env)/.test(line)).join("\n") });
    expect(LLMConfig.load().max_steps).toBe(40);
  });

  test("overrides beat the environment, which beats the file", () => {
    home({ "config.yaml": "base_url: http://127.0.0.1:1\nmodel: file\ncontext_window: 2048\nmax_steps: 7\n" });
    vi.stubEnv("LLM_MODEL", "environment");
    vi.stubEnv("MAX_CONTEXT_TOKENS", "3000");
    expect(LLMConfig.load({ context_window: 5000 })).toMatchObject({
      model: "environment",
      context_window: 5000,
      max_steps: 7,
    });
  });

  test("a file works as Windows saves it, in any letter case", () => {
    home({ "config.yaml": asWindowsSavesIt("Provider: Ollama\nsandbox: OFF\nnetwork: yes\nskills: python\ncheck:\n") });
    expect(LLMConfig.load()).toMatchObject({
      base_url: "http://127.0.0.1:11434/v1",
      sandbox: "off",
      network: true,
      skills: ["python"],
    });
  });

  test.each([
    ["max_steps: 3\nmax_step: 4", /config.yaml, line 2: Unknown setting "max_step". Did you mean "max_steps"/],
    ["model: a.gguf\nskills: [a\nb: 1", /config.yaml, line \d: broken YAML/],
    ["max_steps: many", /line 1: max_steps: expected number, but got "many"/],
    ["provider: olama", /Did you mean "ollama"/],
    ["model: llama3", /no server is set. Add --url/],
    ["protect:\n  - *.md", /line 2: .*quotes/],
    ["base_url: http://me:hunter2@host/", /^(?!.*hunter2).*no password/],
    [Buffer.from("\uFEFFmax_steps: 3", "utf16le"), /Save it as UTF-8/],
  ])("%j is refused", (text, message) => {
    home({ "config.yaml": text });
    expect(() => LLMConfig.load()).toThrow(UsageError);
    expect(() => LLMConfig.load()).toThrow(message);
  });

  test("a config.yaml in the current folder or the workspace is never read", async () => {
    const lab = await setUp([write("a.txt", "a"), done], { files: { "config.yaml": "not: ours" } });
    expect((await lab.cli(["x", ...lab.flags], { cwd: lab.workspace })).code).toBe(0);
  });

  test("a provider's key goes to that provider only", () => {
    home({ "config.yaml": "base_url: http://127.0.0.1:1\napi_key_env: WORK_KEY\n" });
    vi.stubEnv("WORK_KEY", "secret-one");
    vi.stubEnv("OPENAI_API_KEY", "secret-two");
    expect(LLMConfig.load().api_key_env).toBe("WORK_KEY");
    expect(LLMConfig.load({ provider: "openai" }).api_key_env).toBe("OPENAI_API_KEY");
    expect(LLMConfig.load({ base_url: "http://127.0.0.1:2" }).api_key_env).toBeUndefined();
    expect(LLMConfig.load({ provider: "openai", base_url: "http://127.0.0.1:2" }).api_key_env).toBeUndefined();
  });
});

describe("context", () => {
  test("ships five skills and one rule", () => {
    expect(listSkills().map(({ name }) => name)).toEqual([
      "coder",
      "node_cli",
      "personal_website",
      "python",
      "react_js",
    ]);
    expect(loadContext().nogo.map(({ name }) => name)).toEqual(["no_svg"]);
    const [react] = loadSkills(["React_JS"]);
    expect(react.needs_network).toBe(true);
    expect(existsSync(join(react.starter, "index.html"))).toBe(true);
  });

  test("a user's folder is laid over ours, as Windows saves it", () => {
    const files = {
      "Style.MD": "Use tabs.\n",
      "NoGo/No_SVG.md": "---\nForbid:\n  Paths: '*.png'\n---\nNo pictures.\n",
      "Skills/go/Skill.md": "---\nname: go\nlicense: MIT\ncheck: go vet\n---\nWrite Go.\n",
    };
    const context_dirs = [
      put(scratch(), Object.fromEntries(Object.entries(files).map(([path, text]) => [path, asWindowsSavesIt(text)]))),
    ];
    expect(loadContext({ context_dirs })).toMatchObject({
      notes: [{ text: "Use tabs." }],
      nogo: [{ name: "no_svg", text: "No pictures.", forbid: { paths: ["*.png"], content: [] } }],
    });
    expect(loadSkills(["go"], { context_dirs })).toMatchObject([{ text: "Write Go.", check: "go vet" }]);
  });

  test.each([
    ["---\nforbid:\n  path: [a]\n---\nx", /Did you mean "paths"/],
    ["---\nforbid:\n  content: ['(']\n---\nx", /line 2: Invalid regular expression/],
    ['---\nforbid:\n  content: ["\\bfoo"]\n---\nx', /double quotes/],
    ["---\nforbid:\n  paths: [a]\nx", /never ends/],
  ])("a rule that could not be enforced is refused: %j", (text, message) => {
    expect(() => loadContext({ context_dirs: [put(scratch(), { "nogo/bad.md": text })] })).toThrow(message);
  });
});
