import { join } from "node:path";
import { expect, test } from "vitest";
import { withoutBrief } from "../../src/domain/audit.ts";
import { benchmarkHash } from "../../src/domain/benchmark.ts";
import { asProved, withRepair } from "../../src/domain/repair.ts";
import { hashOfTask } from "../../src/domain/task.ts";
import { fix } from "../../src/kinds/fix/fix.ts";
import { earlierWorkOn } from "../../src/sources/earlier-work.ts";
import { Store } from "../../src/store/store.ts";
import { folder } from "../support/repo.ts";

const hash = (digit) => digit.repeat(64);
const proved = {
  id: "a__b-c",
  kind: "fix",
  repository: "r",
  change: "c".repeat(40),
  base: "b".repeat(40),
  date: "2024-01-01T00:00:00Z",
  brief: { prompt: "Clamp it with Math.min" },
  tags: ["brief:commits"],
  flags: [],
  environment: null,
  grader: "tests",
  key: { patch: hash("1"), testPatch: hash("2"), files: [], failToPass: ["new"], passToPass: ["old", "shaky"] },
};
const withKey = (task, fields) => ({ ...task, key: { ...task.key, ...fields } });
const repaired = (task, name, repair) => withRepair(task, { ...repair, note: "" }, { name, model: "m" });
const rewritten = (task) => repaired(task, "rewrite", { brief: { prompt: "Levels must stay below ten" } });
const withAddedTest = (task) =>
  repaired(task, "add-tests", withKey(task, { testPatch: hash("3"), passToPass: [...task.key.passToPass, "added"] }));
const reproved = withKey(proved, { passToPass: ["old"] });

/** What a rebuild knows of a benchmark that holds this task. */
function storing(task) {
  const store = new Store(join(folder(), "store"));
  const tasks = [task];
  const rest = { origins: [], candidates: 1, sample: false, dropped: [] };
  store.saveBenchmark({ name: "fix", kind: "fix", hash: benchmarkHash(tasks), tasks, ...rest });
  const earlier = earlierWorkOn({ store, parts: { kinds: [fix] }, progress() {} }, fix, "fix");
  return {
    earlier,
    flag: (on, check, name) =>
      store.screening.saveAudit(hashOfTask(on), check, { flags: [{ name, evidence: "Seen.", model: null }] }),
    reasonsAgainst(later) {
      earlier.keepFlags([later]);
      return earlier.statuses([later]).get(later).leftOut;
    },
    [Symbol.dispose]: () => store.close(),
  };
}

test("a model's brief and tests survive a proof that drops a flaky test", () => {
  const task = withAddedTest(rewritten(proved));
  using it = storing(task);
  expect(it.earlier.resume([proved])).toEqual([task]);
  const [resumed] = it.earlier.resume([reproved]);
  expect(resumed).toMatchObject({ brief: task.brief, key: { testPatch: hash("3"), passToPass: ["old", "added"] } });
  expect(asProved(resumed)).toEqual(reproved);
});

test("added tests are not put over hidden tests that have changed", () => {
  using it = storing(withAddedTest(proved));
  const other = withKey(proved, { testPatch: hash("4") });
  expect(it.earlier.resume([other])).toEqual([other]);
});

test.each([
  ["model", "model:unfair"],
  ["failures", "model:task-at-fault"],
])("the check %s keeps its flag until the brief changes", (check, name) => {
  using it = storing(proved);
  it.flag(proved, check, name);
  expect(it.reasonsAgainst(reproved)).toEqual([name]);
  expect(it.reasonsAgainst(withAddedTest(proved))).toEqual([name]);
  expect(it.reasonsAgainst(rewritten(proved))).toEqual([]);
});

test("a flaky task stays flagged when tests are added, but not after another proof", () => {
  using it = storing(proved);
  it.flag(withoutBrief(proved), "steady", "flaky");
  expect(it.reasonsAgainst(withAddedTest(proved))).toEqual(["flaky"]);
  expect(it.reasonsAgainst(reproved)).toEqual([]);
});

test("a weak task stays flagged after another proof or brief, but not when tests are added", () => {
  using it = storing(proved);
  it.flag(withoutBrief(proved), "weak", "weak");
  expect(it.reasonsAgainst(reproved)).toEqual(["weak"]);
  expect(it.reasonsAgainst({ ...withKey(proved, { passToPass: [] }), brief: { prompt: "Clamp" } })).toEqual(["weak"]);
  expect(it.reasonsAgainst(withAddedTest(proved))).toEqual([]);
});

test("a decayed task counts again after another proof", () => {
  using it = storing(proved);
  it.flag(withoutBrief(proved), "weak", "decayed");
  expect(it.reasonsAgainst(reproved)).toEqual([]);
});
