/*
 * A test and an interval that hold however often they are looked at, for the mean of differences from -1 to 1.
 *
 * Gamblers bet, task after task, that the mean is above some floor. Each stakes a fixed share of its wealth. If the mean
 * is not above the floor, their average wealth ever reaches 1/p with a chance of at most p (Ville's inequality).
 * See Waudby-Smith and Ramdas, "Estimating means of bounded random variables by betting", JRSS B 86(1), 2024.
 */
import { tally } from "../../common/grouping.ts";
import { sum } from "../../domain/metric.ts";

/**
 * Any weights give a valid test. These favour the stakes that are best where one agent wins 75 to 95% of the tasks on
 * which two differ, since closer rivals take more tasks than most benchmarks have.
 */
const GAMBLERS = [
  { stake: 0.1, weight: 1 },
  { stake: 0.2, weight: 2 },
  { stake: 0.3, weight: 3 },
  { stake: 0.4, weight: 4 },
  { stake: 0.5, weight: 5 },
  { stake: 0.6, weight: 6 },
  { stake: 0.7, weight: 7 },
  { stake: 0.8, weight: 6 },
  { stake: 0.9, weight: 5 },
];
const TOTAL_WEIGHT = sum(GAMBLERS.map(({ weight }) => weight));
const PRECISION = 1e-6;

/** How often each difference occurs. The order of the tasks plays no part. */
export type Differences = [difference: number, tasks: number][];

export function countDifferences(differences: number[]): Differences {
  return tally(differences.map(String)).map(([difference, tasks]) => [Number(difference), tasks]);
}

function wealthAbove(floor: number, differences: Differences): number {
  let wealth = 0;
  for (const { stake, weight } of GAMBLERS) {
    let growth = 0;
    for (const [difference, tasks] of differences) {
      // The division makes the worst difference, which is -1, lose exactly the stake.
      growth += tasks * Math.log1p((stake * (difference - floor)) / (1 + floor));
    }
    wealth += weight * Math.exp(growth);
  }
  return wealth / TOTAL_WEIGHT;
}

/** The p value for a mean above 0. It is doubled, since either agent could have been the one that is ahead. */
export function bettingP(differences: Differences): number {
  return Math.min(1, 2 / wealthAbove(0, differences));
}

/** The means that the test does not reject at `level`. This is called a confidence sequence. */
export function bettingInterval(differences: Differences, level: number): { low: number; high: number } {
  const mirrored: Differences = differences.map(([difference, tasks]) => [-difference, tasks]);
  return { low: lowestMean(differences, level), high: -lowestMean(mirrored, level) };
}

function lowestMean(differences: Differences, level: number): number {
  let rejected = -1;
  let possible = 1;
  while (possible - rejected > PRECISION) {
    const floor = (rejected + possible) / 2;
    if (wealthAbove(floor, differences) > 2 / level) rejected = floor;
    else possible = floor;
  }
  return rejected;
}
