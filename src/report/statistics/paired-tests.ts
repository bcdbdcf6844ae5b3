import { seeded } from "../../common/random.ts";
import { sum } from "../../domain/metric.ts";
import { normalCdf, tQuantile } from "./distributions.ts";

/** The exact two-sided McNemar test, from the tasks that only one of two agents passed. */
export function mcnemar(onlyFirst: number, onlySecond: number): number {
  const differing = onlyFirst + onlySecond;
  let tail = 0;
  let logChance = -differing * Math.LN2;
  for (let wins = 0; wins <= Math.min(onlyFirst, onlySecond); wins++) {
    tail += Math.exp(logChance);
    logChance += Math.log((differing - wins) / (wins + 1));
  }
  return Math.min(1, 2 * tail);
}

export const EPSILON = 1e-9;
const FINEST_GRID = 60;
const MOST_STEPS = 2e6;
const MOST_ENUMERATED = 16;
const MOST_SAMPLED = 150;
const DRAWS = 10_000;

/**
 * The two-sided sign-flip test: how often the differences would add up to as much if each were as likely to go either
 * way. It is exact for shares of a few attempts and for few tasks, drawn up to 150 tasks, and normal beyond.
 */
export function signFlip(differences: number[]): number {
  const sizes = differences.map(Math.abs).filter((size) => size > EPSILON);
  const observed = Math.abs(sum(differences)) - EPSILON;
  if (observed <= 0) return 1;
  for (let grid = 1; grid <= FINEST_GRID && grid * sum(sizes) * sizes.length <= MOST_STEPS; grid++) {
    if (sizes.every((size) => Math.abs(size * grid - Math.round(size * grid)) < EPSILON))
      return onGrid(
        sizes.map((size) => Math.round(size * grid)),
        observed * grid,
      );
  }
  if (sizes.length <= MOST_ENUMERATED) {
    const totals = sizes.reduce((partial, size) => partial.flatMap((total) => [total + size, total - size]), [0]);
    return totals.filter((total) => Math.abs(total) >= observed).length / totals.length;
  }
  if (sizes.length > MOST_SAMPLED) return 2 * normalCdf(-observed / Math.sqrt(sum(sizes.map((size) => size * size))));
  const random = seeded("sign-flip");
  let reached = 1;
  for (let draw = 0; draw < DRAWS; draw++) {
    let total = 0;
    for (const size of sizes) total += random() < 0.5 ? size : -size;
    if (Math.abs(total) >= observed) reached++;
  }
  return reached / (DRAWS + 1);
}

function onGrid(sizes: number[], observed: number): number {
  const whole = sum(sizes);
  // The chance that the positive ones add up to each amount.
  const chances = new Float64Array(whole + 1);
  chances[0] = 1;
  let reach = 0;
  for (const size of sizes) {
    reach += size;
    for (let total = reach; total >= 0; total--)
      chances[total] = ((chances[total] as number) + (total >= size ? (chances[total - size] as number) : 0)) / 2;
  }
  return Math.min(
    1,
    chances.reduce((p, chance, total) => (Math.abs(2 * total - whole) >= observed ? p + chance : p), 0),
  );
}

/** The mean with its standard error and its 95% t interval, which is unknown where the values do not vary. */
export function tInterval(values: number[]): { value: number; error: number; low: number | null; high: number | null } {
  const value = sum(values) / values.length;
  const error = Math.sqrt(sum(values.map((entry) => (entry - value) ** 2)) / (values.length - 1) / values.length) || 0;
  if (error < EPSILON) return { value, error: 0, low: null, high: null };
  const half = error * tQuantile(0.975, values.length - 1);
  return { value, error, low: Math.max(-1, value - half), high: Math.min(1, value + half) };
}

/** Holm's correction, in the same order. */
export function holm(values: number[]): number[] {
  const adjusted = [...values];
  let highest = 0;
  for (const [rank, [index, p]] of [...values.entries()].sort(([, a], [, b]) => a - b).entries()) {
    highest = Math.max(highest, Math.min(1, p * (values.length - rank)));
    adjusted[index] = highest;
  }
  return adjusted;
}
