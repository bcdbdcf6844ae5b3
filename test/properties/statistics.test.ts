import fc from "fast-check";
import { expect, test } from "vitest";
import { smallestDetectable } from "../../src/report/statistics/detectable.ts";
import { normalCdf, normalQuantile, tQuantile } from "../../src/report/statistics/distributions.ts";
import { cohenKappa } from "../../src/report/statistics/kappa.ts";
import { holm, mcnemar, signFlip, tInterval } from "../../src/report/statistics/paired-tests.ts";
import { passChances } from "../../src/report/statistics/pass-at-k.ts";
import { middleOf, RESAMPLES, resample } from "../../src/report/statistics/resample.ts";
import { wilson } from "../../src/report/statistics/wilson.ts";

const holds = (...parts) => fc.assert(fc.property(...parts));
const between = (min, max) => fc.integer({ min, max });
const thousandths = (min, max) => between(min, max).map((value) => value / 1000);
const sum = (values) => values.reduce((a, b) => a + b, 0);
const mean = (values) => sum(values) / values.length;
const upTo = (length) => Array.from({ length }, (_, at) => at);
const subsetsOf = (items) => items.reduce((so, item) => so.flatMap((one) => [one, [...one, item]]), [[]]);
const choose = (n, k) => upTo(k).reduce((ways, at) => (ways * BigInt(n - at)) / BigInt(at + 1), 1n);

/** By Simpson's rule. */
function integral(curve, from, to, steps = 2000) {
  const width = (to - from) / steps;
  return (width / 3) * sum(upTo(steps + 1).map((at) => curve(from + at * width) * (at % steps ? 2 + 2 * (at % 2) : 1)));
}

test("the normal distribution is the area under its density, and its quantile undoes it", () =>
  holds(thousandths(1, 5000), (x) => {
    const area = integral((at) => Math.exp((-at * at) / 2), 0, x) / Math.sqrt(2 * Math.PI);
    expect(normalCdf(x)).toBeCloseTo(0.5 + area, 9);
    expect(normalCdf(-x)).toBeCloseTo(0.5 - area, 9);
    expect(normalQuantile(0.5 + area)).toBeCloseTo(x, 5);
  }));

test("Student's quantile has that share of the density below it", () =>
  holds(thousandths(550, 995), between(1, 200), (share, freedom) => {
    // With x = √freedom · tan(angle), the density is a power of the cosine.
    const area = (to) => integral((angle) => Math.cos(angle) ** (freedom - 1), 0, to);
    const angle = Math.atan(tQuantile(share, freedom) / Math.sqrt(freedom));
    expect(0.5 + area(angle) / area(Math.PI / 2) / 2).toBeCloseTo(share, 7);
  }));

test("Wilson's bounds are the shares from which the observed one is 1.96 standard errors away", () =>
  holds(fc.nat(500), fc.nat(500), (passed, failed) => {
    const n = passed + failed;
    fc.pre(n > 0);
    const { low, high } = wilson(passed / n, n);
    expect([0 <= low, low <= passed / n, passed / n <= high, high <= 1, low < high]).not.toContain(false);
    for (const bound of [low, high])
      expect(n * (passed / n - bound) ** 2).toBeCloseTo(3.841458820694124 * bound * (1 - bound), 9);
  }));

test("McNemar's p is the binomial tail, counted in whole numbers", () =>
  holds(fc.nat(60), fc.nat(60), (wins, losses) => {
    const n = wins + losses;
    const asFar = upTo(n + 1).filter((k) => Math.abs(2 * k - n) >= Math.abs(wins - losses));
    const ways = asFar.reduce((so, k) => so + choose(n, k), 0n);
    expect(mcnemar(wins, losses) / (Number(ways) / 2 ** n)).toBeCloseTo(1, 9);
  }));

test("the sign-flip test is the share of all signs that add up to as much", () =>
  holds(fc.array(between(-5, 5), { maxLength: 9 }), fc.constantFrom(5, 7, 61, 2 * Math.PI), (steps, scale) => {
    const totals = subsetsOf(steps).map((flipped) => sum(steps) - 2 * sum(flipped));
    const expected = mean(totals.map((total) => Number(Math.abs(total) >= Math.abs(sum(steps)))));
    expect(signFlip(steps.map((step) => step / scale))).toBeCloseTo(expected, 9);
  }));

test("the t interval of two values is the textbook's, and of equal ones unknown", () =>
  holds(thousandths(-1000, 1000), thousandths(1, 200), between(1, 30), (first, gap, n) => {
    const middle = first + gap / 2;
    const half = (Math.tan(0.475 * Math.PI) * gap) / 2;
    const { low, high } = tInterval([first, first + gap]);
    expect(low).toBeCloseTo(Math.max(-1, middle - half), 8);
    expect(high).toBeCloseTo(Math.min(1, middle + half), 8);
    expect(tInterval(Array(n).fill(first))).toMatchObject({ error: 0, low: null, high: null });
  }));

test("Holm's correction is the closed test of Bonferroni's", () =>
  holds(fc.array(fc.oneof(thousandths(0, 1000), fc.constant(0.01)), { maxLength: 7 }), (values) => {
    const bonferroni = (family) => Math.min(1, ...family.map((at) => values[at] * family.length));
    const families = subsetsOf(upTo(values.length));
    const closed = values.map((_, at) => Math.max(...families.filter((one) => one.includes(at)).map(bonferroni)));
    expect(holm(values)).toEqual(closed.map((p) => expect.closeTo(p, 12)));
  }));

test("pass@k and pass^k are the shares of all choices of k attempts", () =>
  holds(fc.array(fc.boolean(), { minLength: 1, maxLength: 8 }), between(1, 8), (attempts, k) => {
    const choices = subsetsOf(attempts).filter(({ length }) => length === k);
    const share = (way) => expect.closeTo(mean(choices.map((one) => Number(one[way](Boolean)))), 12);
    expect(passChances(attempts.length, sum(attempts), k)).toEqual(
      choices.length > 0 ? { any: share("some"), all: share("every") } : null,
    );
  }));

test("kappa sets the pairs' disagreement against that of all crossings of them", () =>
  holds(fc.array(fc.tuple(fc.nat(3), fc.nat(3)), { minLength: 1 }), fc.nat(2), (pairs, power) => {
    const apart = (some) => mean(some.map(([a, b]) => [Number(a !== b), Math.abs(a - b), (a - b) ** 2][power]));
    const byChance = apart(pairs.flatMap(([a]) => pairs.map(([, b]) => [a, b])));
    expect(cohenKappa(pairs, power).kappa).toEqual(byChance ? expect.closeTo(1 - apart(pairs) / byChance, 9) : null);
  }));

test("the smallest detectable difference is found 80% of the time", () => {
  const power = (tasks, differing, difference) => {
    const win = (differing + difference) / 2;
    const loss = (differing - difference) / 2;
    const chance = (wins, losses) =>
      Number(choose(tasks, wins) * choose(tasks - wins, losses)) *
      (win ** wins * loss ** losses * (1 - differing) ** (tasks - wins - losses));
    const found = (wins) => upTo(tasks - wins + 1).filter((losses) => mcnemar(wins, losses) < 0.05);
    return sum(upTo(tasks + 1).flatMap((wins) => found(wins).map((losses) => chance(wins, losses))));
  };
  fc.assert(
    fc.property(between(1, 60), thousandths(100, 900), (tasks, differing) => {
      const difference = smallestDetectable(tasks, differing);
      if (difference === null) expect(power(tasks, differing, differing)).toBeLessThan(0.8);
      else expect(power(tasks, differing, difference)).toBeCloseTo(0.8, 5);
    }),
    { numRuns: 25 },
  );
});

test("a bootstrap keeps the number of units, a unit's counts together, and the mean and its error", () =>
  fc.assert(
    fc.property(fc.array(fc.nat(9), { minLength: 2, maxLength: 30 }), (scores) => {
      const units = scores.map((score) => ({ tasks: 1, score, rest: 9 - score }));
      const counts = resample(units, "bootstrap");
      const n = scores.length;
      const sizes = upTo(RESAMPLES).map((at) => `${counts(at).tasks} ${counts(at).score + counts(at).rest}`);
      expect([...new Set(sizes)]).toEqual([`${n} ${9 * n}`]);

      const { low, high, values } = middleOf((at) => counts(at).score / n);
      const error = Math.sqrt(mean(scores.map((score) => (score - mean(scores)) ** 2)) / n);
      const spread = Math.sqrt(mean([...values].map((value) => (value - mean(scores)) ** 2)));
      expect(Math.abs(mean(values) - mean(scores))).toBeLessThanOrEqual(0.1 * error);
      expect(Math.abs(spread - error)).toBeLessThanOrEqual(0.1 * error);
      expect(values.filter((value) => low <= value && value <= high).length).toBeGreaterThanOrEqual(0.95 * RESAMPLES);
    }),
    { numRuns: 25 },
  ));
