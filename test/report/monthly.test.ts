import { join } from "node:path";
import { expect, test } from "vitest";
import { findBaseline } from "../../src/benchmarks/choose-runs.ts";
import { setupId } from "../../src/domain/run-record.ts";
import { hashOfTask } from "../../src/domain/task.ts";
import { Repotrial } from "../../src/index.ts";
import { updateRunRecord } from "../../src/store/run-records.ts";
import { Store } from "../../src/store/store.ts";
import { cli } from "../support/product.ts";
import { folder } from "../support/repo.ts";
import { passing, runOf, storeScores, times } from "../support/scores.ts";

/** A store with these benchmarks, each given as the arguments of `storeScores`. */
async function open(...benchmarks) {
  const cwd = folder();
  const store = new Store(join(cwd, ".repotrial"));
  const tasks = [];
  for (const benchmark of benchmarks) tasks.push(await storeScores(store, ...benchmark));
  const trial = new Repotrial({ store: store.folder });
  return {
    cwd,
    store,
    trial,
    tasks: tasks[0],
    report: async (options) => (await trial.report("fix", options)).benchmarks[0],
    [Symbol.dispose]() {
      trial.close();
      store.close();
    },
  };
}

const FOUR = [
  12,
  [
    ["new:m", passing(10, 12)],
    ["old:m", passing(3, 12)],
    ["one:m", passing(6, 12)],
    ["two:m", passing(7, 12)],
  ],
];
const withFile = (text) => ({
  spec: { scaffold: "loop", options: {}, files: { "AGENTS.md": { content: btoa(text), executable: false } } },
});

test("chosen runs are corrected only for their own comparisons", async () => {
  using it = await open(FOUR);
  expect((await it.report()).verdict.outcome).toBe("cannot-tell");
  const chosen = await it.report({ agents: ["new:m", "old:m"] });
  expect(chosen.verdict).toMatchObject({ outcome: "ahead", leader: "new:m" });
  expect(chosen.comparisons).toMatchObject([{ adjustedP: expect.closeTo(2 / 2 ** 7) }]);
  await expect(it.report({ agents: ["newer"] })).rejects.toMatchObject({ code: "unknown-run" });
});

test("with a baseline, each run is compared with that one alone", async () => {
  using it = await open(FOUR);
  const { comparisons, verdict } = await it.report({ baseline: "old:m" });
  expect(comparisons.map(({ second }) => second)).toEqual(times(3, "old:m"));
  expect(comparisons[0].adjustedP).toBeCloseTo((3 * 2) / 2 ** 7);
  expect(verdict).toMatchObject({ outcome: "ahead", leader: "new:m" });

  const alone = await it.trial.report("fix", { agents: ["old:m"], baseline: "new:m", failUnder: 0.2 });
  expect(alone.benchmarks[0].runs.map(({ agent }) => agent)).toEqual(["old:m", "new:m"]);
  expect(alone.gates.map(({ agent, outcome }) => `${agent} ${outcome}`)).toEqual(["old:m met", "old:m missed"]);
});

test("runs can be listed, named, hidden and removed, and paid work is removed only when that is confirmed", async () => {
  using it = await open(FOUR);
  const agents = async () => (await it.report()).runs.map(({ name }) => name);
  const { runs } = await it.trial.runs();
  expect(runs[0]).toMatchObject({ agent: "new:m", model: "openai/m", gradedTasks: 12, score: { value: 10 / 12 } });

  await it.trial.changeRun(runs[1].id, { name: "may" });
  await expect(it.trial.changeRun("one:m", { name: "may" })).rejects.toMatchObject({ code: "bad-name" });
  await it.trial.changeRun("one:m", { isHidden: true });
  expect(await agents()).toEqual(["new:m", "old:m (may)", "two:m"]);
  expect((await it.report({ agents: ["may", runs[2].id] })).runs).toHaveLength(2);

  const refused = await cli(it.cwd, ["runs", "remove", "two:m"]);
  expect([refused.status, refused.stderr]).toEqual([2, expect.stringContaining("has 12 attempts")]);
  expect(await agents()).toContain("two:m");
  expect((await cli(it.cwd, ["runs", "remove", "two:m", "--yes"])).status).toBe(0);
  expect((await it.report()).verdict.leader).toBe("new:m");
  expect((await cli(it.cwd, ["runs"])).stdout).toMatch(/one:m .* 50\.0% +12 .*hidden/);
});

test("an unfinished run is held to a test that may be looked at again and again, in gates too", async () => {
  const soFar = (passes) => [...passing(passes, 12), ...times(28, [])];
  using it = await open([
    40,
    [
      ["new:m", soFar(10)],
      ["old:m", soFar(3)],
    ],
  ]);
  expect((await it.report()).verdict.outcome).toBe("ahead");

  const design = { taskHashes: it.tasks.map(hashOfTask), attemptsPerTask: 1, isUntilDecided: false, orderedBy: [] };
  for (const { run } of it.store.runs("fix")) updateRunRecord(it.store, run, () => ({ design }));
  const { verdict, comparisons } = await it.report();
  expect(verdict).toMatchObject({ outcome: "cannot-tell", text: expect.stringContaining("unfinished") });
  expect(comparisons).toMatchObject([{ test: "betting", stage: "unfinished" }]);
  const { gates } = await it.trial.report("fix", { baseline: "new:m", failUnder: 0.5 });
  expect(gates.map(({ outcome }) => outcome)).toEqual(times(3, "unknown"));
});

test("a margin says that the cheaper agent is no worse, with what it saves", async () => {
  const dear = [...times(10, 1), ...times(8, 0), ...passing(200, 382)];
  const cheap = [...times(10, 0), ...times(8, 1), ...passing(200, 382)];
  using it = await open([
    400,
    [
      ["dear:a", dear, { cost: 1 }],
      ["cheap:b", cheap, { cost: 0.38 }],
    ],
  ]);
  const { verdict, comparisons } = await it.report({ margin: 5 });
  expect(verdict.outcome).toBe("equivalent");
  expect(verdict.text).toMatch(/^cheap:b is within 5 points of dear:a either way, and costs 62% less/);
  expect(comparisons[0].margin.cost.value).toBeCloseTo(0.38);
  expect((await it.report({ margin: 1 })).verdict.outcome).toBe("cannot-tell");
  const gateAt = async (margin) => (await it.trial.report("fix", { baseline: "dear:a", margin })).gates[0].outcome;
  expect([await gateAt(5), await gateAt(1)]).toEqual(["met", "unknown"]);
  await expect(it.report({ margin: 0 })).rejects.toMatchObject({ code: "wrong-usage" });
});

test("a margin is not met by a few ties, by missing scores, or by an agent that is clearly worse", async () => {
  const outcomeOf = async (scores, baseline = passing(100, scores.length)) => {
    using it = await open([
      scores.length,
      [
        ["old:a", baseline],
        ["new:b", scores],
      ],
    ]);
    return (await it.report({ baseline: "old:a", margin: 5 })).comparisons[0].margin.outcome;
  };
  expect(await outcomeOf(passing(20, 20))).toBe("cannot-tell");
  expect(await outcomeOf(passing(100, 200))).toBe("equivalent");
  expect(await outcomeOf([...times(12, null), ...passing(88, 188)])).toBe("cannot-tell");
  expect(await outcomeOf(passing(110, 200))).toBe("no-worse");
  expect(await outcomeOf(passing(70, 200))).toBe("worse");
});

const repository = (name, newScores, oldScores) => [
  newScores.length,
  [
    ["new:m", newScores],
    ["old:m", oldScores],
  ],
  { name, task: (at) => ({ id: `${name}-${at}` }) },
];

test("a pool decides what no repository can alone, and counts a task once", async () => {
  const api = repository("api", passing(9, 12), passing(4, 12));
  const copy = [...api.slice(0, 2), { ...api[2], name: "copy" }];
  using it = await open(api, repository("web", passing(6, 12), passing(2, 12)), copy);
  const { benchmarks, pool, gates } = await it.trial.report(["api", "web"], { pool: true, baseline: "new:m" });
  expect(benchmarks.map(({ verdict }) => verdict.outcome)).toEqual(times(2, "cannot-tell"));
  expect(pool).toMatchObject({ tasks: 24, verdict: { leader: "new:m" }, comparisons: [{ wins: 9, losses: 0 }] });
  expect(gates).toMatchObject([{ benchmark: "api + web", outcome: "missed" }]);
  expect((await it.trial.report(["api", "copy"], { pool: true })).pool).toMatchObject({
    tasks: 12,
    verdict: { leader: null },
  });
  await expect(it.trial.report("api", { pool: true })).rejects.toMatchObject({ code: "wrong-usage" });
});

test("a pool shows where the repositories disagree", async () => {
  using it = await open(
    repository("api", passing(25, 30), passing(5, 30)),
    repository("web", passing(2, 12), passing(8, 12)),
  );
  const { report, content } = await it.trial.render([], { pool: true, verbose: true });
  expect(report.pool.verdict.text).toMatch(/The benchmarks disagree.*old:m scores higher than new:m on web\./);
  expect(content).toMatch(/\+66\.7 \(20 to 0\) +-50\.0 \(0 to 6\)/);
});

test("the history shows an agent's versions on the tasks that they share, with what changed", async () => {
  using it = await open([
    10,
    [
      ["mine", [...passing(2, 8), [], []], { spec: { scaffold: "loop", options: {} } }],
      ["mine", passing(10, 10), withFile("Be brief.")],
      ["mine", [1, ...times(9, [])], withFile("Be briefer.")],
      ["other", passing(5, 10)],
    ],
  ]);
  const { history } = await it.report();
  expect(history.map(({ tasks, score, changes }) => [tasks, score?.value, changes])).toEqual([
    [8, 0.25, []],
    [8, 1, ["added AGENTS.md"]],
    [8, undefined, ["changed AGENTS.md"]],
  ]);
  const { content } = await it.trial.render("fix", { format: "csv", rows: "history" });
  expect(content.split("\r\n")[2]).toMatch(/^fix,fix,mine,.*,added AGENTS\.md$/);
  const previous = await it.report({ agents: [history[1].run], baseline: history[0].run });
  expect(previous.comparisons).toMatchObject([{ wins: 6, tasks: 8 }]);
});

test("an agent's name stands for its latest run alone, also where that is a small one", async () => {
  using it = await open([
    40,
    [
      ["mine", passing(0, 40), withFile("Be long.")],
      ["mine", [...times(18, 1), ...times(22, [])], withFile("Be brief.")],
      ["old:m", passing(10, 40)],
    ],
  ]);
  const { verdict, comparisons } = await it.report({ agents: ["mine", "old:m"] });
  expect(verdict).toMatchObject({ outcome: "ahead", leader: "mine" });
  expect(comparisons).toMatchObject([{ wins: 8, adjustedP: expect.closeTo(2 / 2 ** 8, 4) }]);
});

test("the previous run is never a hidden one, and a verdict says when there is none", async () => {
  const stored = (text, record) => ({ ...runOf("mine", [], [], withFile(text)), record });
  const history = [stored("a", {}), stored("b", { isHidden: true }), stored("c", {})];
  expect(findBaseline(history[2].run, history, "previous")).toBe(history[0]);

  using it = await open(FOUR);
  expect((await it.report({ baseline: "previous" })).verdict.text).toBe("No agent has a baseline to be compared with.");
});

test("a version that was to run until decided and got no score leaves the history of the others whole", async () => {
  using it = await open([
    4,
    [
      ["mine", passing(1, 4), withFile("a")],
      ["mine", passing(3, 4), withFile("b")],
      ["mine", [null, [], [], []], withFile("c")],
    ],
  ]);
  const design = { taskHashes: it.tasks.map(hashOfTask), attemptsPerTask: 1, isUntilDecided: true, orderedBy: [] };
  updateRunRecord(it.store, it.store.runs("fix").at(-1).run, () => ({ design }));
  expect((await it.report()).history.map(({ score }) => score?.value)).toEqual([0.25, 0.75, undefined]);
});

const named = (name, runs) => [20, runs, { name, task: (at) => ({ id: `${name}-${at}` }) }];
const version = (text, passes) => ["mine", passing(passes, 20), withFile(text)];

test("a pool does not mix an agent's versions where only one repository has the new one", async () => {
  using it = await open(named("api", [version("a", 5)]), named("web", [version("a", 5), version("b", 15)]));
  const { report, content } = await it.trial.render([], { pool: true, baseline: "previous", verbose: true });
  expect(report.pool.runs.map(({ gradedTasks, metrics }) => [gradedTasks, metrics.resolved.value])).toEqual([
    [40, 0.25],
    [20, 0.75],
  ]);
  expect(report.pool.comparisons).toMatchObject([{ tasks: 20, wins: 10, losses: 0 }]);
  expect(content).toMatch(/^api \+ web, pooled: 40 tasks\n/);
  expect(content).toMatch(/tasks graded +errors/);
  expect((await cli(it.cwd, ["runs"])).stdout).toMatch(/^api\n.*\nweb\n/s);
});

test("a pool matches named runs by their names, in whatever order they ran", async () => {
  using it = await open(
    named("api", [version("a", 5), version("b", 15)]),
    named("web", [version("c", 15), version("d", 5)]),
  );
  for (const { id, score } of (await it.trial.runs()).runs)
    await it.trial.changeRun(id, { name: score.value > 0.5 ? "june" : "may" });
  const { pool } = await it.trial.report([], { pool: true, agents: ["may", "june"] });
  expect(pool.comparisons).toMatchObject([{ first: "mine (june)", wins: 20, losses: 0 }]);
});

test("a pool does not test a run on the tasks that its rival chose on any one repository", async () => {
  const stopped = ["new:m", [...times(15, 1), ...times(5, [])]];
  using it = await open(
    named("api", [version("a", 5), ["new:m", passing(5, 20)]]),
    named("web", [version("b", 0), stopped]),
  );
  const [rival, own] = it.store.runs("web");
  const taskHashes = it.store.attempts(rival.id).map(({ taskHash }) => taskHash);
  const design = { taskHashes, attemptsPerTask: 1, isUntilDecided: true, orderedBy: [setupId(rival.run)] };
  updateRunRecord(it.store, own.run, () => ({ design }));
  const { pool } = await it.trial.report([], { pool: true });
  expect(pool.comparisons).toMatchObject([{ isCircular: true, significant: false }]);
});
