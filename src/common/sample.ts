import { groupBy, tally } from "./grouping.ts";
import { shuffled } from "./random.ts";

/** The items that are in the same class in every dimension, and have not been drawn yet. */
interface Stratum<Item> {
  classes: string[];
  remaining: Item[];
}

/**
 * Draws a seeded sample that keeps each class's share, in several dimensions at once. Each item comes from the classes
 * that lag furthest behind their share, so a larger sample contains a smaller one. The items keep their order.
 * Items are drawn until their weights add up to `size`.
 */
export function balancedSample<Item>(
  items: Item[],
  size: number,
  seed: unknown,
  classesOf: (item: Item) => string[],
  weightOf: (item: Item) => number = () => 1,
): Item[] {
  const keysOf = (item: Item) => classesOf(item).map((name, dimension) => `${dimension} ${name}`);
  const totals = new Map(tally(items.flatMap(keysOf)));
  const groups = groupBy(shuffled(items, seed), (item) => keysOf(item).join("\0"));
  const strata = [...groups.values()].map((remaining) => ({ classes: keysOf(remaining[0] as Item), remaining }));
  const drawn = new Set<Item>();
  const drawnPerClass = new Map<string, number>();
  const lagOf = ({ classes, remaining }: Stratum<Item>) => {
    if (remaining.length === 0) return Number.NEGATIVE_INFINITY;
    const share = (drawn.size + 1) / items.length;
    return classes.reduce((sum, key) => sum + share * (totals.get(key) ?? 0) - (drawnPerClass.get(key) ?? 0), 0);
  };
  let weight = 0;
  while (weight < size && drawn.size < items.length) {
    const lags = strata.map(lagOf);
    const largestLag = lags.reduce((a, b) => Math.max(a, b));
    const { classes, remaining } = strata[lags.indexOf(largestLag)] as Stratum<Item>;
    const item = remaining.pop() as Item;
    drawn.add(item);
    weight += weightOf(item);
    for (const key of classes) drawnPerClass.set(key, (drawnPerClass.get(key) ?? 0) + 1);
  }
  return items.filter((item) => drawn.has(item));
}
