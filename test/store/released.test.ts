import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { describe, expect, test, vi } from "vitest";
import { DATABASE_FILE } from "../../src/store/database.ts";
import { migrations } from "../../src/store/migrations.ts";
import { Store } from "../../src/store/store.ts";
import { contentOf, FIXER, fullStore, NAMES, open, releasedExample, scripted } from "../support/full-store.ts";
import { HAS_SANDBOX, suite } from "../support/needs.ts";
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

/** A model's address is part of an agent, so the scripted model must listen where it did when the store was written. */
function modelAtStoredPort(storeFolder) {
  const store = new Store(storeFolder);
  const [endpoint] = store.runs("qa").flatMap(({ run }) => run.spec.model?.endpoints ?? []);
  store.close();
  // Another test's connection may hold the port for a while.
  return vi.waitFor(() => scripted(Number(new URL(endpoint).port)), { timeout: 300_000, interval: 500 });
}

function countRows(storeFolder) {
  const store = new Store(storeFolder);
  const counts = store.sql.rows(`SELECT
    (SELECT count(*) FROM runs) AS runs,
    (SELECT count(*) FROM attempts) AS attempts,
    (SELECT count(*) FROM results WHERE job = 'attempt') AS attemptJobs`);
  store.close();
  return counts;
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
    const { benchmarks } = await trial.run("fix", { agents: ["gold"], attempts: 2, unsandboxed: !HAS_SANDBOX });
    expect(benchmarks[0].runs[0].attempts.map(({ score }) => score)).toEqual([1, 1, 1, 1]);
  });

  test("keeps its labels and its tasks' ids in a rebuild from a folder of another name", async () => {
    const store = folder();
    writeFileSync(join(store, DATABASE_FILE), unpacked("store.gz"));
    using trial = open(store);
    const { tasks } = await trial.build(await releasedExample(join(folder(), "moved")), { limit: 1 });
    const [{ id, prompt, originalPrompt }] = facts.fix.tasks;
    expect(tasks).toMatchObject([{ id, prompt, originalPrompt, decision: "accept" }]);
  });

  // The stored attempts were made in a sandbox, and the level of isolation is part of their key.
  suite("its unchanged agents", ["bubblewrap"], () => {
    test("call no model when they run again, and keep their runs and scores", async () => {
      const store = folder();
      writeFileSync(join(store, DATABASE_FILE), unpacked("store.gz"));
      const before = countRows(store);
      using model = await modelAtStoredPort(store);
      // An empty cache holds no reply that could stand in for a call.
      using trial = open(store, { cache: folder() });
      await trial.run("qa", { agents: ["gold", "direct:openai/m"], attempts: 2 });
      expect(model.calls).toEqual([]);
      expect(countRows(store)).toEqual(before);
      for (const name of ["review", "qa"]) expect(factsOf(await contentOf(trial, name))).toMatchObject(facts[name]);

      // The judge of reviews asks other questions than the released one, so it grades again. No reviewer is called.
      await trial.run("review", { agents: ["gold", "plain-review:openai/m"], judge: "openai/judge" });
      expect(model.calls.filter((call) => call.model !== "judge")).toEqual([]);
    });

    test("are not started again on the tasks of its archive", async () => {
      const store = join(folder(), "store");
      using trial = open(store);
      await trial.import(join(RELEASED, format, "fix.repotrial"));
      const before = countRows(store);
      const { benchmarks } = await trial.run("fix", { agents: [FIXER] });
      expect(countRows(store)).toEqual(before);
      const stored = facts.fix.runs.find(({ agent }) => agent === FIXER);
      expect(benchmarks[0].runs.find(({ agent }) => agent === FIXER).metrics).toMatchObject(stored.metrics);
    });
  });
});
