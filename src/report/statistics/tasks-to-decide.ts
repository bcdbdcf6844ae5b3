import { bettingInterval, bettingP, type Differences } from "./betting.ts";
import { ALPHA } from "./levels.ts";

/** The share of the tasks that the worse of two good agents wins, as among the leaders of SWE-bench Verified. */
const USUAL_LOSSES = 0.05;

/**
 * After about how many of `tasks` a run is decided in half of the cases, where the better agent is `gap` ahead. With a
 * margin, that is when the worse one is shown to be within it, or beyond it. Null if it takes more than there are.
 */
export function tasksToDecide(tasks: number, gap: number, comparisons: number, margin?: number): number | null {
  const level = ALPHA / comparisons;
  const isDecidedAfter = (tried: number) => {
    const differences: Differences = [
      [1, tried * (gap + USUAL_LOSSES)],
      [-1, tried * USUAL_LOSSES],
      [0, tried * (1 - gap - 2 * USUAL_LOSSES)],
    ];
    if (margin === undefined) return bettingP(differences) < level;
    const { low, high } = bettingInterval(differences, level);
    return high < margin || low > margin;
  };
  if (!isDecidedAfter(tasks)) return null;
  let tooFew = 0;
  let enough = tasks;
  while (enough - tooFew > 1) {
    const middle = Math.floor((tooFew + enough) / 2);
    if (isDecidedAfter(middle)) enough = middle;
    else tooFew = middle;
  }
  return enough;
}
