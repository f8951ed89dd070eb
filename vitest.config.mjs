import { spawnSync } from "node:child_process";
import { delimiter, dirname } from "node:path";
import { testModel } from "./scripts/test-model.mjs";

/** The tests start Python thousands of times, and a version manager's launcher makes each start several times slower. */
function pathWithPython() {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const { stdout } = spawnSync("python3", ["-c", "import sys; print(sys.executable)"], { encoding: "utf8" });
  const own = stdout && dirname(stdout.trim());
  return (own && !folders.includes(own) ? [own, ...folders] : folders).join(delimiter);
}

export default {
  test: {
    include: ["tests/**/*.test.ts"],
    testTimeout: 60_000,
    maxWorkers: 3,
    env: { BRIEFSMITH_TEST_GGUF: testModel(), PATH: pathWithPython() },
    unstubEnvs: true,
    setupFiles: ["tests/support/isolate.ts"],
  },
};
