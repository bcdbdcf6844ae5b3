import { join } from "node:path";
import { defineConfig } from "vitest/config";
import { BaseSequencer } from "vitest/node";

const SLOW =
  /\/(jobs|java|node-runners|pytest|node-environments|faults|proof|programs|python-environments|logins|resume|monorepo|go|rust|cheating|workers|install)\.test/;

/** A slow file that started last would leave the other workers idle. */
class SlowFirst extends BaseSequencer {
  async sort(files) {
    return (await super.sort(files)).sort((a, b) => SLOW.test(b.moduleId) - SLOW.test(a.moduleId));
  }
}

const BUILT = join(import.meta.dirname, "dist");

export default defineConfig({
  // Tests name the source and get its build, which the global setup brings up to date. Node runs that faster than Vite.
  resolve: { alias: [{ find: /^(?:\.\.\/)+src\/(.*)\.ts$/, replacement: `${BUILT}/$1.js` }] },
  // Node 20 lacks `await using`.
  oxc: { target: "node20" },
  test: {
    include: ["test/**/*.test.ts"],
    server: { deps: { external: [/\/dist\/.*\.js$/] } },
    watch: false,
    globalSetup: "test/support/global-setup.ts",
    setupFiles: "test/support/scrub-environment.ts",
    testTimeout: 600_000,
    hookTimeout: 600_000,
    maxWorkers: 3,
    // Each worker loads the product once. The setup file resets the environment for each test file.
    isolate: false,
    sequence: { sequencer: SlowFirst },
    reporters: ["verbose"],
  },
});
