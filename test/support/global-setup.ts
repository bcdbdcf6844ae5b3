import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { configureStore } from "./engine-store.ts";

const SETUP = fileURLToPath(new URL("../../scripts/setup.mjs", import.meta.url));

function build() {
  execFileSync(process.execPath, [SETUP, "--build-only"], { stdio: "inherit" });
}

/** Builds the source if it changed, and makes one folder for the whole run, so that test files share what they install. */
export default async function setup(project) {
  build();
  project.onTestsRerun(build);
  const { removeLargeTree, scratch } = await import("../../src/system/scratch.ts");
  const root = await scratch(undefined, removeLargeTree);
  process.env.REPOTRIAL_TEST_ROOT = root.path;
  if (process.env.REPOTRIAL_TEST_IMAGE) configureStore(root.path);
  return () => root[Symbol.asyncDispose]();
}
