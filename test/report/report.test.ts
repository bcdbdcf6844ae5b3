import { expect, test } from "vitest";
import { hashData } from "../../src/core/hash.ts";
import { fix } from "../../src/kinds/fix/fix.ts";
import { reportBenchmark } from "../../src/report/report.ts";
import { smallestDetectable } from "../../src/report/statistics/detectable.ts";
import { wilson } from "../../src/report/statistics/wilson.ts";
import { sharedData, suite } from "../support/needs.ts";

suite("Wilson's interval", ["../shared/data"], () => {
  test("equals the reference values", () => {
    const cases = sharedData("statistics.json").proportionIntervals.filter(({ confidence }) => confidence === 0.95);
    expect(cases.length).toBeGreaterThan(5);
    for (const {
      k,
      n,
      wilson: [low, high],
    } of cases) {
      expect(wilson(k / n, n)).toEqual({ low: expect.closeTo(low, 9), high: expect.closeTo(high, 9) });
    }
  });
});

/** `scores` has a list for each task, where null is an error of ours. */
function reportOn(scores, current = Object.keys(scores)) {
  const attempts = Object.entries(scores).flatMap(([id, list]) =>
    list.map((score, index) => ({
      task: id,
      taskHash: hashData({ id, key: {}, tags: [] }),
      number: index + 1,
      work: null,
      grades: score === null ? [] : [{ score, counts: { tasks: 1, resolved: score }, notes: [] }],
      error: score === null ? { code: "outage", message: "Down." } : null,
    })),
  );
  return reportBenchmark({ tasks: current.map((id) => ({ id, key: {}, tags: [] })) }, fix, [
    { run: { agent: "a", spec: {} }, attempts },
  ]).runs[0];
}

test("10 of 20 is 50%, from 30% to 70%", () => {
  const scores = Object.fromEntries(Array.from({ length: 20 }, (_, index) => [`t${index}`, [index % 2]]));
  expect(reportOn(scores).metrics.resolved).toEqual({
    value: 0.5,
    low: expect.closeTo(0.2993, 4),
    high: expect.closeTo(0.7007, 4),
  });
});

test("the task is the unit: more attempts neither weigh more nor narrow the interval", () => {
  expect(reportOn({ a: [1, 1, 1, 1], b: [0] }).metrics).toEqual(reportOn({ a: [1], b: [0] }).metrics);
});

test("an error is no zero: it is left out of the rate, and bounds it", () => {
  const run = reportOn({ a: [1], b: [1], c: [0], d: [null] });
  expect(run).toMatchObject({
    metrics: { resolved: { value: 2 / 3 } },
    errors: 1,
    gradedTasks: 3,
    bounds: { low: 0.5, high: 0.75 },
  });
  expect(run.attempts.at(-1)).toMatchObject({ task: "d", outcome: "error", score: null });
});

test("attempts at tasks that the benchmark no longer holds do not count", () => {
  expect(reportOn({ a: [1], b: [0] }, ["a"]).metrics.resolved.value).toBe(1);
});

test("a task that one run set aside still counts against a run that left it out, once another could be graded on it", () => {
  const tasks = ["a", "b"].map((id) => ({ id, key: {}, tags: [] }));
  const graded = (score, reason) => ({ grades: [{ score, reason, counts: { tasks: 1, resolved: score }, notes: [] }] });
  const runOf = (agent, second) => ({
    run: { agent, spec: {} },
    attempts: [graded(1), second].map((one, at) => ({
      task: tasks[at].id,
      taskHash: hashData(tasks[at]),
      number: 1,
      ...one,
    })),
  });
  const runs = [runOf("old", { grades: [], error: { code: "set-aside" } }), runOf("lazy", graded(0, "not-submitted"))];
  const lazy = (more) => reportBenchmark({ tasks }, fix, [...runs, ...more]).runs[1].metrics.resolved.value;
  expect([lazy([]), lazy([runOf("new", graded(1))])]).toEqual([1, 0.5]);
});

suite("the smallest detectable difference", ["../shared/data"], () => {
  test("equals the reference values", () => {
    const cases = sharedData("statistics.json").mcnemarPower;
    expect(cases.length).toBeGreaterThan(5);
    for (const { tasks, discordantShare, mdeAt80 } of cases) {
      expect(smallestDetectable(tasks, discordantShare)).toEqual(mdeAt80 && expect.closeTo(mdeAt80, 5));
    }
  });
});

test("50 tasks detect 18 points, 200 detect 9, and 20 none", () => {
  const points = (tasks) => Math.round(100 * smallestDetectable(tasks));
  expect([points(50), points(200), smallestDetectable(20), smallestDetectable(0)]).toEqual([18, 9, null, null]);
});
