export default {
  test: {
    include: ["tests/**/*.test.ts"],
    testTimeout: 60_000,
    maxWorkers: 2,
    unstubEnvs: true,
    setupFiles: ["tests/support/isolate.ts"],
  },
};
