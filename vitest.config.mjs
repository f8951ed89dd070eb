import { testModel } from "./scripts/test-model.mjs";

export default {
  test: {
    include: ["tests/**/*.test.ts"],
    testTimeout: 60_000,
    maxWorkers: 3,
    env: { BRIEFSMITH_TEST_GGUF: testModel() },
    unstubEnvs: true,
    setupFiles: ["tests/support/isolate.ts"],
  },
};
