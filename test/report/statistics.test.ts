import fc from "fast-check";
import { expect, test } from "vitest";
import { seeded } from "../../src/common/random.ts";
import { RESOLVED } from "../../src/kinds/fix/metrics.ts";
import { POINT_METRICS } from "../../src/kinds/review/judging/verdict.ts";
import { AgentScores } from "../../src/report/agent-scores.ts";
import { compareAll, pairsOf } from "../../src/report/compare.ts";
import { paretoFront } from "../../src/report/pareto.ts";
import { smallestDetectable } from "../../src/report/statistics/detectable.ts";
import { normalQuantile, tQuantile } from "../../src/report/statistics/distributions.ts";
import { cohenKappa } from "../../src/report/statistics/kappa.ts";
import { holm, mcnemar, signFlip, tInterval } from "../../src/report/statistics/paired-tests.ts";
import { passChances } from "../../src/report/statistics/pass-at-k.ts";
import { wilson } from "../../src/report/statistics/wilson.ts";
import { sharedData, suite } from "../support/needs.ts";
import { fixReport } from "../support/scores.ts";

const near = (value) => (value === null ? null : expect.closeTo(value, 9));

suite("the reference values", ["../shared/data"], () => {
  const each = (name, check) =>
    test(name, () => {
      const cases = name.split(".").reduce((part, key) => part[key], sharedData("statistics.json"));
      expect(cases.length).toBeGreaterThan(4);
      for (const one of cases) check(one);
    });
  each("quantiles.normal", ({ p, x }) => expect(normalQuantile(p)).toEqual(near(x)));
  each("quantiles.t975", ({ df, x }) => expect(tQuantile(0.975, df)).toEqual(near(x)));
  each("proportionIntervals", ({ k, n, confidence, wilson: [low, high] }) =>
    expect(wilson(k / n, n, normalQuantile((1 + confidence) / 2))).toEqual({ low: near(low), high: near(high) }),
  );
  each("mcnemarExact", ({ onlyA, onlyB, p }) => expect(mcnemar(onlyA, onlyB)).toEqual(near(p)));
  each("holm", ({ p, adjusted }) => expect(holm(p)).toEqual(adjusted.map(near)));
  each("passAtK", ({ n, c, k, passAtK, passHatK }) =>
    expect(passChances(n, c, k)).toEqual(passAtK === null ? null : { any: near(passAtK), all: near(passHatK) }),
  );
  each("cohenKappa", ({ table, agreement, kappa, linearWeighted, quadraticWeighted }) => {
    const pairs = table.flatMap((row, a) => row.flatMap((count, b) => Array(count).fill([a, b])));
    expect(cohenKappa(pairs).agreement).toEqual(near(agreement));
    expect([0, 1, 2].map((power) => cohenKappa(pairs, power).kappa)).toEqual(
      [kappa, linearWeighted, quadraticWeighted].map(near),
    );
  });
  each("mcnemarPower", ({ tasks, discordantShare, mdeAt80 }) =>
    expect(smallestDetectable(tasks, discordantShare)).toEqual(mdeAt80 && expect.closeTo(mdeAt80, 5)),
  );

  test("repeatedAttempts, through the report", () => {
    const { attempts, A, B, paired } = sharedData("statistics.json").repeatedAttempts;
    const scores = ({ passes }) =>
      passes.map((count) => Array.from({ length: attempts }, (_, at) => Number(at < count)));
    const { runs, comparisons, verdict } = fixReport({ A: scores(A), B: scores(B) });
    for (const [at, { mean, wilsonTaskN, passAt3, passHat3 }] of [A, B].entries()) {
      expect(runs[at].metrics.resolved).toEqual({
        value: near(mean),
        low: near(wilsonTaskN[0]),
        high: near(wilsonTaskN[1]),
      });
      expect(runs[at].passes[2]).toEqual({ k: 3, tasks: 12, passAtK: near(passAt3), passHatK: near(passHat3) });
    }
    const [low, high] = paired.tInterval.map(near);
    expect(comparisons).toMatchObject([
      { test: "sign-flip", p: near(paired.signFlipExactP), difference: { value: near(paired.meanDiff), low, high } },
    ]);
    expect(tInterval(A.passes.map((count, at) => (count - B.passes[at]) / attempts)).error).toEqual(near(paired.se));
    // The interval leaves out 0, and the exact test decides.
    expect(verdict.outcome).toBe("cannot-tell");
  });
});

test("the sign-flip test is McNemar's for one attempt, and its ways of counting agree", () => {
  fc.assert(
    fc.property(fc.nat(40), fc.nat(40), (wins, losses) => {
      const gaps = [...Array(wins).fill(1), ...Array(losses).fill(-1), 0];
      expect(signFlip(gaps)).toBeCloseTo(mcnemar(wins, losses), 9);
    }),
  );
  const random = seeded("gaps");
  for (const tasks of [12, 80, 400]) {
    const gaps = Array.from({ length: tasks }, () => Math.round(10 * random() - 4.6) / 5);
    expect(Math.abs(signFlip(gaps.map((gap) => gap / Math.PI)) - signFlip(gaps))).toBeLessThan(0.03);
  }
});

const F1 = POINT_METRICS[2];
const fixing = (attempts) => (random, ease) =>
  Array.from({ length: attempts }, () => Number(random() < ease)).map((score) => ({
    score,
    counts: { tasks: 1, resolved: score },
  }));
const reviewing = (random, ease, at) => {
  const known = at % 2;
  const found = at % 2 && Number(random() < ease);
  return [{ score: found, counts: { known, found, right: found, points: found + Math.floor(2.5 * random()) } }];
};

/** The share of seeded benchmarks on which any two agents are called different. `edge` is how much better the first truly is. */
function calledDifferent({ tasks: size, agents = 2, grade, metric = RESOLVED, rounds, edge = 0 }) {
  const random = seeded([size, agents]);
  let called = 0;
  for (let round = 0; round < rounds; round++) {
    const tasks = Array.from({ length: size }, (_, at) => ({ id: `${at}`, change: `${at}`, ease: random() }));
    const scored = (agent) =>
      tasks.flatMap((task, at) =>
        grade(random, task.ease + (agent === 0 ? edge : 0), at).map((one) => ({ task, grade: one })),
      );
    const sides = Array.from({ length: agents }, (_, agent) => new AgentScores(`${agent}`, scored(agent)));
    called += compareAll(pairsOf(sides), metric).some(({ significant }) => significant);
  }
  return called / rounds;
}

test.each([
  ["50 tasks", { tasks: 50, grade: fixing(1), rounds: 1500 }],
  ["30 tasks, 3 attempts", { tasks: 30, grade: fixing(3), rounds: 1500 }],
  ["4 agents", { tasks: 60, agents: 4, grade: fixing(1), rounds: 500 }],
  ["F1 on 16 changes", { tasks: 16, grade: reviewing, metric: F1, rounds: 400 }],
])("equal agents are called different at most 5% of the time, and unequal ones mostly: %s", (_title, design) => {
  expect(calledDifferent(design)).toBeLessThanOrEqual(0.05);
  expect(calledDifferent({ ...design, tasks: 150, edge: 0.4, rounds: 10 })).toBeGreaterThan(0.7);
});

test("the Pareto front holds what nothing beats on both counts", () => {
  const points = [
    [3, 0.9],
    [1, 0.5],
    [2, 0.5],
    [4, 0.8],
    [1, 0.5],
  ].map(([cost, score]) => ({ cost, low: score, high: score }));
  expect(paretoFront(points).front.map(({ cost }) => cost)).toEqual([1, 1, 3]);
});
