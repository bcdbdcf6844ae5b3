import { defineConfig } from "vitest/config";
import tests from "../vitest.config.ts";

export default defineConfig({
  ...tests,
  test: {
    ...tests.test,
    include: ["bench/*.bench.ts"],
    maxWorkers: 1,
    testTimeout: 0,
    passWithNoTests: true,
    disableConsoleIntercept: true,
  },
});
