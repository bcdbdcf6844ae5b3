import { defineConfig } from "vitest/config";

export default defineConfig({
  // Node 20 lacks `await using`.
  oxc: { target: "node20" },
  test: {
    include: ["test/**/*.test.ts"],
    globalSetup: "test/support/global-setup.ts",
    setupFiles: "test/support/scrub-environment.ts",
    testTimeout: 300_000,
    hookTimeout: 600_000,
    maxWorkers: 3,
    reporters: ["verbose"],
  },
});
