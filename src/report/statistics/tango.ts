import { sum } from "../../domain/metric.ts";
import { normalQuantile } from "./distributions.ts";

const PRECISION = 1e-6;

/**
 * Tango's score interval for the mean of paired differences (Statistics in Medicine 17, 1998). Unlike a t interval, it
 * stays wide where few tasks differ. A partial win counts as that share of a whole one, which can only widen it.
 */
export function tangoInterval(differences: number[], level: number): { low: number; high: number } {
  const wins = sum(differences.filter((difference) => difference > 0));
  const losses = -sum(differences.filter((difference) => difference < 0));
  const z = normalQuantile(1 - level / 2);
  const tasks = differences.length;
  return { low: lowestMean(wins, losses, tasks, z), high: -lowestMean(losses, wins, tasks, z) };
}

function lowestMean(wins: number, losses: number, tasks: number, z: number): number {
  let rejected = -1;
  let possible = (wins - losses) / tasks;
  while (possible - rejected > PRECISION) {
    const mean = (rejected + possible) / 2;
    if (wins - losses - tasks * mean > z * deviationAt(mean, wins, losses, tasks)) rejected = mean;
    else possible = mean;
  }
  return rejected;
}

/** The standard deviation of the sum of the differences, if their true mean were `mean`. */
function deviationAt(mean: number, wins: number, losses: number, tasks: number): number {
  // The likeliest chance of a loss under that mean is the root of a quadratic equation.
  const a = 2 * tasks;
  const b = (2 * tasks - wins + losses) * mean - wins - losses;
  const c = -losses * mean * (1 - mean);
  const chanceOfLoss = (Math.sqrt(Math.max(0, b * b - 4 * a * c)) - b) / (2 * a);
  return Math.sqrt(Math.max(0, tasks * (2 * chanceOfLoss + mean * (1 - mean))));
}
