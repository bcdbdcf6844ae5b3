import { sum } from "../../domain/metric.ts";

export interface Agreement {
  items: number;
  /** The share on which the two said the same. */
  agreement: number;
  /** Null where both always said one and the same thing, so that chance explains it all. */
  kappa: number | null;
}

/** Each class with its share of `classes`. */
function sharesOf(classes: number[]): [number, number][] {
  const shares = new Map<number, number>();
  for (const value of classes) shares.set(value, (shares.get(value) ?? 0) + 1 / classes.length);
  return [...shares];
}

/** Cohen's kappa of pairs of classes. For a scale, `power` 1 or 2 weighs a disagreement by its distance or the square of it. */
export function cohenKappa(pairs: [number, number][], power = 0): Agreement {
  const weight = (a: number, b: number) => (a === b ? 0 : Math.abs(a - b) ** power);
  const first = sharesOf(pairs.map(([a]) => a));
  const second = sharesOf(pairs.map(([, b]) => b));
  const expected = sum(first.flatMap(([a, share]) => second.map(([b, other]) => share * other * weight(a, b))));
  const observed = sum(pairs.map(([a, b]) => weight(a, b))) / pairs.length;
  return {
    items: pairs.length,
    agreement: pairs.filter(([a, b]) => a === b).length / pairs.length,
    kappa: expected > 0 ? 1 - observed / expected : null,
  };
}
