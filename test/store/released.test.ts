import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { DATABASE_FILE } from "../../src/store/database.ts";
import { migrations } from "../../src/store/migrations.ts";
import { Store } from "../../src/store/store.ts";
import { contentOf, fullStore, NAMES, open, scripted } from "../support/full-store.ts";
import { ROOT } from "../support/product.ts";
import { folder } from "../support/repo.ts";

/** A folder for each format that was released, written by that release. None is ever changed or removed. */
const RELEASED = join(ROOT, "test/fixtures/stores");

/** What a release stored, without what a later one may work out or word otherwise. */
function factsOf({ list, details, benchmarks: [{ runs }] }) {
  const pick = (from, keys) => Object.fromEntries(keys.split(" ").map((key) => [key, from[key]]));
  return {
    ...pick(list, "kind hash version"),
    dropped: list.dropped.map((one) => pick(one, "change reason")),
    tasks: details.map((task) => ({
      ...pick(task, "id change base prompt originalPrompt tags flags decision key environment"),
      attempts: task.attempts.map((one) => pick(one, "agent judge attempt outcome score checks submission events log")),
    })),
    runs: runs.map((run) => ({
      ...pick(run, "agent judge cost tokens"),
      metrics: Object.fromEntries(Object.entries(run.metrics).map(([name, { value }]) => [name, { value }])),
    })),
  };
}

async function writeFixture(to) {
  using _model = await scripted();
  const { store } = await fullStore();
  mkdirSync(to);
  const facts = {};
  {
    using trial = open(store);
    for (const name of NAMES) facts[name] = factsOf(await contentOf(trial, name));
    await trial.export("fix", { format: "archive", output: join(to, "fix.repotrial") });
  }
  const whole = new Store(store);
  whole.sql.write("UPDATE benchmarks SET value = json_set(value, '$.origins[0].location', '/projects/example')");
  whole.sql.write("VACUUM");
  whole.sql.rows("PRAGMA wal_checkpoint(TRUNCATE)");
  whole.close();
  writeFileSync(join(to, "store.gz"), gzipSync(readFileSync(join(store, DATABASE_FILE))));
  writeFileSync(join(to, "facts.json.gz"), gzipSync(JSON.stringify(facts)));
}

if (process.env.REPOTRIAL_TEST_RELEASE) await writeFixture(join(RELEASED, `format-${migrations.length}`));

test("the store's present format has a fixture", () => {
  expect(readdirSync(RELEASED)).toContain(`format-${migrations.length}`);
});

describe.each(readdirSync(RELEASED))("what was stored in %s", (format) => {
  const unpacked = (name) => gunzipSync(readFileSync(join(RELEASED, format, name)));
  const facts = JSON.parse(unpacked("facts.json.gz").toString());

  test.each(Object.keys(facts))("opens whole, and gives a page: %s", async (name) => {
    const store = folder();
    writeFileSync(join(store, DATABASE_FILE), unpacked("store.gz"));
    using trial = open(store);
    expect(facts[name].tasks.length).toBeGreaterThan(0);
    expect(factsOf(await contentOf(trial, name))).toMatchObject(facts[name]);
    expect((await trial.render(name, { format: "html" })).content).toContain("</html>");
  });

  test("comes out of its archive, and still runs", async () => {
    using trial = open(join(folder(), "store"));
    await trial.import(join(RELEASED, format, "fix.repotrial"));
    expect(factsOf(await contentOf(trial, "fix"))).toMatchObject(facts.fix);
    const { benchmarks } = await trial.run("fix", { agents: ["gold"], attempts: 2 });
    expect(benchmarks[0].runs[0].attempts.map(({ score }) => score)).toEqual([1, 1, 1, 1]);
  });
});
