import { memo } from "../../common/memo.ts";
import { seeded } from "../../common/random.ts";
import type { Counts } from "../../domain/grade.ts";

export const RESAMPLES = 2000;
const MOST_KEPT = 16;

/**
 * `bootstrap` draws as many units as there are, with replacement. `halves` takes each unit with a chance of one half.
 */
type Sampling = "bootstrap" | "halves";

const weightCache = new Map<string, Uint8Array>();

/** For each unit in turn, how often each resample holds it. Runs with the same units get the same, which pairs them. */
function weightsFor(units: number, sampling: Sampling): Uint8Array {
  if (weightCache.size > MOST_KEPT) weightCache.clear();
  return memo(weightCache, `${sampling} ${units}`, () => {
    const random = seeded(sampling);
    const weights = new Uint8Array(units * RESAMPLES);
    for (let resample = 0; resample < RESAMPLES; resample++) {
      for (let unit = 0; unit < units; unit++) {
        const at = (sampling === "halves" ? unit : Math.floor(random() * units)) * RESAMPLES + resample;
        weights[at] = (weights[at] as number) + (sampling === "halves" ? Number(random() < 0.5) : 1);
      }
    }
    return weights;
  });
}

/** The summed counts of each resample of the units. A count is added up only when it is first read. */
export function resample(units: Counts[], sampling: Sampling): (index: number) => Counts {
  const columns = new Map<string, Float64Array>();
  const columnOf = (name: string) => {
    const weights = weightsFor(units.length, sampling);
    const totals = new Float64Array(RESAMPLES);
    for (const [unit, { [name]: value }] of units.entries()) {
      if (!value) continue;
      for (let index = 0, at = unit * RESAMPLES; index < RESAMPLES; index++, at++)
        totals[index] = (totals[index] as number) + value * (weights[at] as number);
    }
    return totals;
  };
  return (index) => lazyCounts((name) => memo(columns, name, () => columnOf(name))[index] as number);
}

export function lazyCounts(countOf: (name: string) => number): Counts {
  return new Proxy({}, { get: (_target, name) => countOf(String(name)) });
}

/** The middle 95% of what `valueFor` gives for the resamples. */
export function middleOf(valueFor: (index: number) => number): { low: number; high: number; values: Float64Array } {
  const values = Float64Array.from({ length: RESAMPLES }, (_, index) => valueFor(index)).sort();
  return { values, low: values[RESAMPLES * 0.025] as number, high: values[RESAMPLES * 0.975] as number };
}
