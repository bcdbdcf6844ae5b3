import { removeLargeTree, scratch } from "../../src/system/scratch.ts";
import { configureStore } from "./engine-store.ts";

/** One folder for the whole run, so that test files share what they install. */
export default async function setup() {
  const root = await scratch(undefined, removeLargeTree);
  process.env.REPOTRIAL_TEST_ROOT = root.path;
  if (process.env.REPOTRIAL_TEST_IMAGE) configureStore(root.path);
  return () => root[Symbol.asyncDispose]();
}
