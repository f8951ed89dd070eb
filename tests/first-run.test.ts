import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { LLMConfig } from "../index.js";
import { offerLocalServer } from "../ui/cli/first-run.js";
import { confirm } from "../ui/terminal/ask.js";
import { checkout, put, scratch, serve } from "./support/harness.js";

vi.mock("../ui/terminal/ask.js");

test.each([true, false])(
  "a running server is offered, and the answer %s is saved beside the comments",
  async (answer) => {
    const shipped = readFileSync(join(checkout, "config.yaml"), "utf8");
    const home = put(scratch(), { "config.yaml": shipped });
    vi.stubEnv("BRIEFSMITH_HOME", home);
    vi.mocked(confirm).mockResolvedValue(answer);
    const [stopped, running] = [await serve([]), await serve([])];
    await stopped.close();
    await offerLocalServer(join(home, "config.yaml"), [stopped.url, running.url]);
    expect(LLMConfig.load()).toMatchObject(
      answer ? { base_url: running.url, model: "scripted" } : { provider: "embedded" },
    );
    expect(readFileSync(join(home, "config.yaml"), "utf8")).toContain("# max_steps: 40");
  },
);
