import { join } from "node:path";
import { expect, test } from "vitest";
import { wordCount } from "../../examples/locate/agent.mjs";
import { locate } from "../../examples/locate/kind.mjs";
import { Store } from "../../src/store/store.ts";
import { library } from "../support/product.ts";
import { shop } from "../support/qa-bench.ts";
import { folder, Repo } from "../support/repo.ts";

const steps = (...lines) =>
  [...lines, "total = 0", "total += 1", "total += 2", "return total"].map((line) => `    ${line}\n`).join("");

/** Its commits are part of the keys, so it must never change. */
function pinnedRepository() {
  const repo = new Repo();
  const files = (round, save) => ({
    "shop/money.py": `def to_cents(amount):\n${steps(...round)}`,
    "shop/store.py": `class Store:\n    pass\nclass Disk(Store):\n    pass\n\ndef persist(order):\n${steps(...save)}`,
  });
  repo.commit("Start", {
    ...files([], []),
    "shop/__init__.py": "",
    "shop/cart.py": `from .money import to_cents\n\ndef price(item):\n${steps("to_cents(item)")}\ndef add_up(items):\n${steps("price(items)")}`,
    "shop/web.py": `from . import cart, store\n\ndef checkout(order):\n${steps("cart.add_up(order)", "store.persist(order)")}`,
    "shop/cache.py": "from .store import Disk\nclass Cached(Disk):\n    pass\nclass Warm(Cached):\n    pass\n",
    "tests/test_money.py": "from shop.money import to_cents\ndef test_cents():\n    to_cents(1)\n",
  });
  repo.commit(
    "Refuse amounts below zero, and never save such an order",
    files(["assert amount >= 0"], ["assert order"]),
  );
  return repo;
}

// A job whose key changes is done, and paid for, again. A renamed or added field of its input changes the key.
// Only a raised version may change these. `released.test.ts` covers the keys that hold a model or an environment.
test("jobs keep their keys", async () => {
  const storeFolder = join(folder(), "store");
  const { path } = pinnedRepository();
  {
    using trial = library({ sandbox: "process" }, { store: storeFolder, kinds: [locate], scaffolds: [wordCount] });
    await trial.build(path, { kind: "locate", limit: 1 });
    await trial.run("locate", { agents: ["gold", "word-count"], attempts: 2 });
    // That repository's test would have its project installed.
    await trial.build(shop().path, { kind: "qa", limit: 2 });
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
      "audit 32d0faa9b6146e2b",
      "audit 94d8fe331a65a3ee",
      "audit f37b6d7e318299bb",
      "audit f6406b44a521317f",
      "grade 0ecdea5f7a36cf70",
      "grade 456708a4150f1b98",
      "grade 5db17c2c4784a61f",
      "grade 6f3e505343befe70",
      "grade 9229c07c72b3ecef",
      "grade d3819abd0dd88265",
      "prove 0a0f12cbb84c1b01",
      "prove 28b9095575a9227c",
      "prove d68b5efaf3ae7db3",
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
