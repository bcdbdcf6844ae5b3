import { join } from "node:path";
import { expect, test } from "vitest";
import { wordCount } from "../../examples/locate/agent.mjs";
import { locate } from "../../examples/locate/kind.mjs";
import { Store } from "../../src/store/store.ts";
import { library } from "../support/product.ts";
import { shop } from "../support/qa-bench.ts";
import { folder } from "../support/repo.ts";

// A job whose key changes is done, and paid for, again. A renamed or added field of its input changes the key.
// Only a raised version may change these. `released.test.ts` covers the keys that hold a model or an environment.
test("jobs keep their keys", async () => {
  const storeFolder = join(folder(), "store");
  const { path } = shop();
  {
    using trial = library({ sandbox: "process" }, { store: storeFolder, kinds: [locate], scaffolds: [wordCount] });
    await trial.build(path, { kind: "locate", limit: 1 });
    await trial.run("locate", { agents: ["gold", "word-count"], attempts: 2 });
    await trial.build(path, { kind: "qa", limit: 2 });
    await trial.audit("qa", { quick: true });
    await trial.run("qa", { agents: ["gold"] });
  }
  const store = new Store(storeFolder);
  const keys = store.sql.rows("SELECT job || ' ' || substr(key, 1, 16) AS key FROM results ORDER BY 1");
  const runs = ["locate", "qa"].flatMap((name) => store.runs(name).map(({ id }) => `run ${id.slice(0, 16)}`));
  store.close();
  expect([...keys.map(({ key }) => key), ...runs]).toMatchInlineSnapshot(`
    [
      "attempt 6438bfa83e0f857e",
      "attempt b001f3308c8d1fd0",
      "audit 32d0faa9b6146e2b",
      "audit 94d8fe331a65a3ee",
      "audit f37b6d7e318299bb",
      "audit f6406b44a521317f",
      "grade 322925492c189e50",
      "grade 3b07a689bd6a9b54",
      "grade 5e0c0a4482d1f6f7",
      "grade 74672ef7fbedd227",
      "grade 8d173b7bb4d94131",
      "grade f28e57a805990ab4",
      "prove 0a0f12cbb84c1b01",
      "prove d68b5efaf3ae7db3",
      "prove ecdfa3a649c74daf",
      "run-record 13cc16a07b2de739",
      "run-record 2adaedeb382dc1d1",
      "run-record df5f00ad4073d5dd",
      "step 8570711392d16b30",
      "step 88ba0db0f89435f5",
      "run 227494de1bd7ec94",
      "run 08a27cfd5ecc202f",
      "run 670318258741ef25",
    ]
  `);
});
