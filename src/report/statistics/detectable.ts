import { normalQuantile } from "./distributions.ts";
import { ALPHA, POWER } from "./levels.ts";

/** The share of tasks on which two good agents are taken to differ, where it has not been measured. */
export const USUAL_DISCORDANCE = 0.2;

/**
 * The smallest true difference between two agents that the exact McNemar test finds 80% of the time, with one attempt
 * at each task. Null if none would be: the difference cannot exceed the share of tasks on which they differ.
 */
export function smallestDetectable(tasks: number, discordance = USUAL_DISCORDANCE): number | null {
  const power = powerFor(tasks, discordance);
  if (power(discordance) < POWER) return null;
  let low = 0;
  let high = discordance;
  while (high - low > 1e-7) {
    const middle = (low + high) / 2;
    if (power(middle) < POWER) low = middle;
    else high = middle;
  }
  return high;
}

/**
 * About how many tasks show a true difference of `gap`, in one of so many `comparisons`.
 * `spread` is the standard deviation that one task adds to the difference.
 */
export function tasksToShow(gap: number, spread = Math.sqrt(USUAL_DISCORDANCE), comparisons = 1): number {
  const reach = normalQuantile(1 - ALPHA / 2 / comparisons) + normalQuantile(POWER);
  // The last term is for the exact test's steps. Fewer than six differing tasks never reach 5%.
  return Math.max(6, Math.ceil(((reach * spread) / gap) ** 2 + 1 / gap));
}

function powerFor(tasks: number, discordance: number): (difference: number) => number {
  const logFactorials = [0];
  for (let n = 1; n <= tasks; n++) logFactorials.push((logFactorials[n - 1] as number) + Math.log(n));
  const logFactorial = (n: number) => logFactorials[n] as number;
  const times = (count: number, share: number) => (count === 0 ? 0 : count * Math.log(share));
  const binomial = (k: number, n: number, p: number) =>
    Math.exp(logFactorial(n) - logFactorial(k) - logFactorial(n - k) + times(k, p) + times(n - k, 1 - p));

  // For each number of tasks on which they could differ: its chance, and how few wins one side may have at most.
  const cases: { differing: number; chance: number; most: number }[] = [];
  for (let differing = 0; differing <= tasks; differing++) {
    const chance = binomial(differing, tasks, discordance);
    if (chance < 1e-14) continue;
    let most = -1;
    let tail = binomial(0, differing, 0.5);
    while (2 * tail < ALPHA) {
      most++;
      tail += binomial(most + 1, differing, 0.5);
    }
    cases.push({ differing, chance, most });
  }
  return (difference) => {
    const wins = (discordance + difference) / (2 * discordance);
    let power = 0;
    for (const { differing, chance, most } of cases) {
      for (let k = 0; k <= most; k++)
        power += chance * (binomial(k, differing, wins) + binomial(differing - k, differing, wins));
    }
    return power;
  };
}
