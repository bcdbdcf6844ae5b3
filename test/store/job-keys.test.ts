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
      "attempt 2187e808da785566",
      "attempt 3225d2a842f071b1",
      "audit 1a65c6742a2f5721",
      "audit 25824eaa6929d44e",
      "audit 7135c91e24dd67d9",
      "audit 8c10709fd86b0bf0",
      "grade 3a658aa3de400103",
      "grade 456708a4150f1b98",
      "grade 5db17c2c4784a61f",
      "grade 6f3e505343befe70",
      "grade d3819abd0dd88265",
      "grade d3e44e42ad6980f8",
      "prove 147d66c8bfd62175",
      "prove 28b9095575a9227c",
      "prove d3070a42f40a3637",
      "run 227494de1bd7ec94",
      "run 08a27cfd5ecc202f",
      "run 670318258741ef25",
    ]
  `);
});
