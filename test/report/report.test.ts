import { describe, expect, test } from "vitest";
import { fix } from "../../src/kinds/fix/fix.ts";
import { reportBenchmark } from "../../src/report/report.ts";
import { smallestDetectable } from "../../src/report/statistics/detectable.ts";
import { fixReport, passing, runOf, taskOf } from "../support/scores.ts";

const reportOn = (scores) => fixReport({ a: scores }).runs[0];

test("10 of 20 is 50%, from 30% to 70%", () => {
  expect(reportOn(passing(10, 20)).metrics.resolved).toEqual({
    value: 0.5,
    low: expect.closeTo(0.2993, 4),
    high: expect.closeTo(0.7007, 4),
  });
});

test("the task is the unit: more attempts neither weigh more nor narrow the interval", () => {
  expect(reportOn([[1, 1, 1, 1], 0]).metrics).toEqual(reportOn([1, 0]).metrics);
});

test("an error is no zero: it is left out of the rate, and bounds it", () => {
  const run = reportOn([1, 1, 0, null]);
  expect(run).toMatchObject({
    metrics: { resolved: { value: 2 / 3 } },
    errors: 1,
    gradedTasks: 3,
    bounds: { low: 0.5, high: 0.75 },
  });
  expect(run.attempts.at(-1)).toMatchObject({ task: "t3", outcome: "error", score: null });
});

test("attempts at tasks that the benchmark no longer holds do not count", () => {
  const tasks = [taskOf(0), taskOf(1)];
  expect(reportBenchmark({ tasks: [tasks[0]] }, fix, [runOf("a", tasks, [1, 0])]).runs[0].metrics.resolved.value).toBe(
    1,
  );
});

test("a task that one run set aside still counts against a run that left it out, once another could be graded on it", () => {
  const tasks = [taskOf(0), taskOf(1)];
  const old = runOf("old", tasks, [1, null]);
  const lazy = runOf("lazy", tasks, [1, 0]);
  old.attempts[1].error.code = "set-aside";
  lazy.attempts[1].grades[0].reason = "not-submitted";
  const scoreOf = (more) => reportBenchmark({ tasks }, fix, [old, lazy, ...more]).runs[1].metrics.resolved.value;
  expect([scoreOf([]), scoreOf([runOf("new", tasks, [1, 1])])]).toEqual([1, 0.5]);
});

test("50 tasks detect 18 points, 200 detect 9, and 20 none", () => {
  const points = (tasks) => Math.round(100 * smallestDetectable(tasks));
  expect([points(50), points(200), smallestDetectable(20), smallestDetectable(0)]).toEqual([18, 9, null, null]);
});

describe("the verdict", () => {
  test("says who is ahead, by how much and at what cost, and the controls are no rivals", () => {
    const report = fixReport(
      { "loop:small": passing(10, 40), "loop:large": passing(20, 40), gold: passing(40, 40) },
      { "loop:large": { cost: 2 } },
    );
    expect(report.verdict).toEqual({
      outcome: "ahead",
      leader: "loop:large",
      text: "loop:large is ahead of loop:small by 25.0 points: 50.0% against 25.0% resolved on 40 tasks (p = 0.002). An attempt costs $2.00 against $0.50.",
    });
    expect(report.comparisons).toMatchObject([{ first: "loop:large", test: "mcnemar", wins: 10, losses: 0, ties: 30 }]);
    expect(report.runs.map(({ costPerSuccess }) => costPerSuccess)).toEqual([2, 4, 0]);
    expect([report.alike.allPass.length, report.alike.nonePass.length]).toEqual([10, 20]);
  });

  test("cannot tell a small gap, and gives a number of tasks that would", () => {
    // They differ on a fifth of the tasks, and by 10 points.
    const { verdict, comparisons } = fixReport({ a: passing(10, 20), b: [...passing(7, 19), 1] });
    expect(verdict).toMatchObject({
      outcome: "cannot-tell",
      leader: null,
      text: expect.stringContaining("about 170 tasks would show it"),
    });
    expect(smallestDetectable(comparisons[0].tasksNeeded, 0.2)).toBeCloseTo(0.1, 2);
    expect(fixReport({ a: [1, 0], b: [0, 1] }).verdict.text).toContain("a gap of 10 points takes about 170 tasks");
  });

  test("is corrected for the number of comparisons", () => {
    const two = { a: passing(16, 30), b: passing(10, 30) };
    expect(fixReport(two).verdict.leader).toBe("a");
    expect(fixReport({ ...two, c: passing(10, 30) })).toMatchObject({
      verdict: { leader: null },
      comparisons: [{ p: expect.closeTo(1 / 32), adjustedP: expect.closeTo(3 / 32) }, {}, {}],
    });
  });

  test("gives the scores on the shared tasks, and cannot tell where the errors could turn them", () => {
    const { verdict } = fixReport({ lucky: [...passing(2, 10), ...Array(40).fill(null)], steady: passing(9, 50) });
    expect(verdict).toMatchObject({
      leader: null,
      text: expect.stringMatching(/90.0% against 20.0% resolved on 10 tasks. lucky lacks 40 scores.*-66.0 to \+14.0/),
    });
  });

  test("never compares across isolation levels", () => {
    const report = fixReport({ a: passing(30, 30), b: passing(0, 30) }, { a: { isolation: "process" } });
    expect(report).toMatchObject({ comparisons: [], verdict: { outcome: "cannot-tell" } });
  });
});

test("a matrix gives the model's effect and the scaffold's apart", () => {
  const scores = {
    "x:weak": passing(10, 40),
    "y:weak": passing(11, 40),
    "x:strong": passing(30, 40),
    "y:strong": passing(31, 40),
    "z:weak": passing(0, 40),
  };
  expect(fixReport(scores).effects).toMatchObject([
    { of: "model", first: "openai/strong", across: ["x", "y"], difference: { value: 0.5 }, significant: true },
    {
      of: "scaffold",
      first: "y",
      across: ["openai/weak", "openai/strong"],
      difference: { value: 0.025 },
      significant: false,
    },
  ]);
});

test("scores are broken down by what the tasks differ in, and split at a cut-off", () => {
  const detailsOf = ({ id }) => ({
    paths: [],
    unit: "line",
    size: id === "t0" ? 60 : 3,
    area: "src",
    tags: ["brief:commits", ...(id === "t5" ? ["weak"] : [])],
  });
  const cutoffOf = () => ({ text: "2021", moment: Date.parse("2022") });
  const { breakdowns } = fixReport({ a: [1, 0, 0, 1, 0, 1] }, {}, { detailsOf, cutoffOf });
  const rows = Object.fromEntries(
    breakdowns.map((table) => [table.name, table.rows.map(({ group, run0 }) => [group, run0?.value])]),
  );
  expect(rows).toMatchObject({
    "by-tag": [["weak", 1]],
    "by-size": [
      ["1 to 10 lines", 0.4],
      ["51 to 200 lines", 1],
    ],
    "by-date": [
      ["2021", 1],
      ["2022", 0],
      ["2023", 0.5],
    ],
  });
  expect(rows).not.toHaveProperty("by-area");
  expect(breakdowns[0].rows).toMatchObject([
    { tasksBefore: 2, before: { value: 1 }, tasksAfter: 4, after: { value: 0.25 } },
  ]);
});
