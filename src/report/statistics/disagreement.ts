import { seeded } from "../../common/random.ts";
import { sum } from "../../domain/metric.ts";
import { EPSILON } from "./paired-tests.ts";
import { RESAMPLES } from "./resample.ts";

/** A permutation test: how often the groups' means would lie this far apart if the values were dealt to them at random. */
export function disagreementP(groups: number[][]): number {
  const values = groups.flat();
  const spread = () => {
    let start = 0;
    let total = 0;
    for (const { length } of groups) {
      total += sum(values.slice(start, start + length)) ** 2 / length;
      start += length;
    }
    return total;
  };
  const observed = spread() - EPSILON;
  const random = seeded("disagreement");
  let reached = 1;
  for (let draw = 0; draw < RESAMPLES; draw++) {
    for (let last = values.length - 1; last > 0; last--) {
      const other = Math.floor(random() * (last + 1));
      const moved = values[other] as number;
      values[other] = values[last] as number;
      values[last] = moved;
    }
    if (spread() >= observed) reached++;
  }
  return reached / (RESAMPLES + 1);
}
