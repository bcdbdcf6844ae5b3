import { join } from "node:path";
import { beforeAll } from "vitest";
import { hashData } from "../../src/common/hash.ts";
import { fillOnce } from "../../src/system/scratch.ts";

/** The folder of a store that tests only copy. Of the test files that give the same `key`, the first builds it. */
export function sharedStore(key, build) {
  const store = join(process.env.REPOTRIAL_TEST_ROOT, "stores", hashData(key));
  beforeAll(async () => {
    await fillOnce(store, build);
  });
  return store;
}
