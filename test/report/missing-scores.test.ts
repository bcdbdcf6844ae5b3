import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { share } from "../../src/domain/metric.ts";
import { Repotrial } from "../../src/index.ts";
import { RESOLVED } from "../../src/kinds/fix/metrics.ts";
import { SCORE } from "../../src/kinds/qa/judging/judges.ts";
import { POINT_METRICS } from "../../src/kinds/review/judging/verdict.ts";
import { paretoFront } from "../../src/report/pareto.ts";
import { ranksOf } from "../../src/report/ranks.ts";
import { reportBenchmark } from "../../src/report/report.ts";
import { Store } from "../../src/store/store.ts";
import { folder } from "../support/repo.ts";
import { fixReport, passing, runOf, storeScores, taskOf, times } from "../support/scores.ts";

const METRICS = {
  resolved: [RESOLVED, (score) => ({ tasks: 1, resolved: score })],
  score: [SCORE, (score) => ({ questions: 1, score })],
  f1: [POINT_METRICS[2], (score) => ({ points: 1, right: score, known: 1, found: score })],
  "another kind's recall": [
    { ...share("recall", ["found"], ["found", "missed"]), isClustered: true },
    (score) => ({ found: 2 * score, missed: 2 - 2 * score }),
  ],
};

/** The report on agents' scores by one metric. `countsOf` turns a score into a grade's counts. */
function reportBy([metric, countsOf], scores, findings = (_index) => [{}]) {
  const tasks = Object.values(scores)[0].map((_, index) => taskOf(index, { key: { findings: findings(index) } }));
  const runs = Object.entries(scores).map(([agent, own]) => runOf(agent, tasks, own));
  for (const { task, grades } of runs.flatMap(({ attempts }) => attempts))
    for (const grade of grades) grade.counts = countsOf(grade.score, Number(task.slice(1)));
  return reportBenchmark({ name: "set", tasks }, { metrics: [metric] }, runs);
}

describe.each(Object.entries(METRICS))("by %s", (_name, metric) => {
  const steady = [...times(10, 0), ...times(10, 1)];

  test("an agent whose hard tasks have no score is not ahead, and the verdict says why", () => {
    const { verdict, comparisons } = reportBy(metric, { thinker: [...times(10, 1), ...times(10, null)], steady });
    expect(verdict).toMatchObject({ outcome: "cannot-tell", leader: null });
    expect(verdict.text).toMatch(/thinker lacks 10 scores.*from \+0.0 to \+50.0 points. Running again retries/);
    expect(comparisons).toMatchObject([{ significant: false, missing: { scores: [10, 0] } }]);
    expect(comparisons[0].missing.gradedP).toBeLessThan(0.05);
  });

  test("errors in some of several attempts count", () => {
    const rival = times(12, [1, 0, 0]);
    expect(reportBy(metric, { lucky: times(12, [1, 1, 1]), rival }).verdict.leader).toBe("lucky");
    expect(reportBy(metric, { lucky: times(12, [1, null, null]), rival }).verdict.leader).toBeNull();
  });

  test("a lead that no missing score could undo stands", () => {
    const { verdict } = reportBy(metric, { strong: [...times(19, 1), null], weak: [null, ...times(19, 0)] });
    expect(verdict).toMatchObject({ leader: "strong", text: expect.stringContaining("holds in the worst case") });
  });

  test("a task whose reference fails favours no one", () => {
    const withRest = (rest) => ({ a: [...times(8, 1), ...times(12, rest)], b: [...times(8, 0), ...times(12, rest)] });
    expect(reportBy(metric, withRest("gold-fails"))).toMatchObject({
      verdict: { leader: "a" },
      comparisons: [{ missing: null }],
      rankings: [{ tasks: 8 }],
    });
    expect(reportBy(metric, withRest("model-outage")).verdict.leader).toBeNull();
  });
});

test("a failed reference is a missing score where the rival has one", () => {
  const scores = { a: [...times(8, 1), ...times(8, "gold-fails")], b: [...times(8, 0), ...times(8, 1)] };
  expect(fixReport(scores).verdict.leader).toBeNull();
});

test("unscored reviews of clean changes may hide false alarms", () => {
  const isFaulty = (index) => index < 12;
  const countsOf = (score, index) =>
    isFaulty(index) ? { points: 1, right: score, known: 1, found: score } : { points: 5 - 5 * score };
  const leaderWith = (clean) =>
    reportBy(
      [POINT_METRICS[2], countsOf],
      { eager: [...times(12, 1), 0, ...times(19, clean)], calm: [...passing(3, 12), ...times(20, 1)] },
      (index) => (isFaulty(index) ? [{}] : []),
    ).verdict.leader;
  expect([leaderWith(1), leaderWith("unreadable-reply")]).toEqual(["eager", null]);
});

test("nothing is concluded from missing scores by a metric that does not give its extremes", () => {
  const metric = [{ ...RESOLVED, extremes: undefined }, METRICS.resolved[1]];
  const leaderWith = (last) => reportBy(metric, { a: [...times(19, 1), last], b: times(20, 0) }).verdict.leader;
  expect([leaderWith(1), leaderWith(null)]).toEqual(["a", null]);
});

test("a rival with only errors is named, and nobody is ahead of it", () => {
  const broken = times(20, "model-outage");
  const said = expect.stringContaining(
    "broken has no score: 20 attempts ended without one (model-outage). Run it again",
  );
  for (const others of [{ a: times(20, 1) }, { a: times(20, 1), b: times(20, 0) }])
    expect(fixReport({ ...others, broken }).verdict).toEqual({ outcome: "cannot-tell", leader: null, text: said });
});

test("whoever is called ahead of another is ahead with any scores in place of the missing ones", () => {
  const attempt = (passes) =>
    fc.record({
      score: fc.nat(9).map((roll) => Number(roll < passes)),
      isLost: fc.nat(11).map((roll) => roll === 5),
    });
  const run = (passes) =>
    fc.array(fc.array(attempt(passes), { minLength: 1, maxLength: 2 }), { minLength: 24, maxLength: 24 });
  const shownAhead = ({ comparisons }) => comparisons.flatMap((one) => (one.significant ? one.first + one.second : []));
  let shown = 0;
  fc.assert(
    fc.property(fc.record({ a: run(9), b: run(5), c: run(1) }), (runs) => {
      const reportWith = (scoreOf) =>
        fixReport(
          Object.fromEntries(Object.entries(runs).map(([name, own]) => [name, own.map((one) => one.map(scoreOf))])),
        );
      const partial = reportWith(({ score, isLost }) => (isLost ? null : score));
      const whole = reportWith(({ score }) => score);
      shown += shownAhead(partial).length;
      expect(shownAhead(whole)).toEqual(expect.arrayContaining(shownAhead(partial)));
      expect([null, whole.verdict.leader]).toContain(partial.verdict.leader);
      for (const { run: id, low, high } of partial.rankings[0].ranked) {
        const { value } = whole.runs.find((one) => one.id === id).metrics.resolved;
        expect(low - 1e-9 <= value && value <= high + 1e-9).toBe(true);
      }
    }),
    { seed: 19, numRuns: 60 },
  );
  expect(shown).toBeGreaterThan(20);
});

test("an effect is not shown where missing scores could undo it", () => {
  const isShown = (rest) => {
    const strong = [...times(10, 1), ...times(10, rest)];
    const weak = [...times(10, 0), ...times(10, 1)];
    return fixReport({ "x:s": strong, "y:s": strong, "x:w": weak, "y:w": weak }).effects[0].significant;
  };
  expect([isShown(1), isShown(null)]).toEqual([true, false]);
});

test("errors win no rank, and no place on the Pareto front", () => {
  const report = fixReport({
    lucky: [...times(5, 1), ...times(15, null)],
    steady: passing(15, 20),
    poor: times(20, 0),
  });
  expect(ranksOf([report, report]).rows.map(({ agent, benchmark0 }) => `${agent} ${benchmark0}`)).toEqual([
    "steady 1? (75.0%)",
    "lucky 2? (25.0% to 100.0%)",
    "poor 3 (0.0%)",
  ]);
  const [steady, lucky, poor] = report.rankings[0].ranked.map((one, index) => ({ ...one, cost: index + 1 }));
  expect(paretoFront([steady, lucky, poor])).toEqual({ front: [steady], undecided: [lucky] });
});

test("a gate is met or missed only if it would be whatever the missing scores are", async () => {
  const path = join(folder(), "store");
  const store = new Store(path);
  const base = ["base", passing(20, 20)];
  const benchmarks = {
    "some-attempts": [["mine", times(20, [1, null, null])], base],
    "could-rise": [["mine", [...times(10, 0), ...times(10, null)]]],
    "cannot-rise": [["mine", [...times(18, 0), null, null]], base],
    "one-error": [["mine", [...times(19, 1), null]], base],
    "could-fall-behind": [["mine", [...times(4, 0), ...times(14, 1), null, null]], base],
    "could-catch-up": [
      ["mine", [...times(7, 0), ...times(13, null)]],
      ["base", [...times(7, 1), ...times(13, 0)]],
    ],
    "baseline-errors": [
      ["mine", passing(2, 20)],
      ["base", [1, 1, ...times(18, null)]],
    ],
    "bad-tasks": [["mine", [...times(15, 1), ...times(5, "gold-fails")]]],
    "bad-machine": [["mine", [1, ...times(19, "install-failed")]]],
  };
  for (const [name, runs] of Object.entries(benchmarks)) await storeScores(store, 20, runs, { name });
  store.close();
  using trial = new Repotrial({ store: path });
  const outcomes = (options, names) =>
    Promise.all(names.map(async (name) => (await trial.report(name, options)).gates[0].outcome));
  expect(await outcomes({ failUnder: 0.4 }, ["some-attempts", "could-rise", "cannot-rise", "one-error"])).toEqual([
    "unknown",
    "unknown",
    "missed",
    "met",
  ]);
  expect(await outcomes({ failUnder: 1 }, ["bad-tasks", "bad-machine"])).toEqual(["met", "unknown"]);
  expect(await outcomes({ baseline: "base" }, ["cannot-rise", "one-error"])).toEqual(["missed", "met"]);
  const undecided = ["some-attempts", "could-fall-behind", "could-catch-up", "baseline-errors"];
  expect(await outcomes({ baseline: "base" }, undecided)).toEqual(times(4, "unknown"));
});
