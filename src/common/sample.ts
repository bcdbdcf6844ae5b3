import { groupBy } from "./memo.ts";
import { shuffled } from "./random.ts";

/**
 * A seeded sample that keeps the share of each class, for every way of classing at once. Each item drawn is the one
 * whose classes lag furthest behind their share, so a larger sample holds a smaller one. The order stays as it was.
 */
export function balancedSample<Item>(
  items: Item[],
  size: number,
  seed: unknown,
  classesOf: (item: Item) => string[],
): Item[] {
  const keysOf = (item: Item) => classesOf(item).map((name, way) => `${way} ${name}`);
  const shares = new Map([...groupBy(items.flatMap(keysOf), String)].map(([key, { length }]) => [key, length]));
  const cells = [...groupBy(shuffled(items, seed), (item) => keysOf(item).join("\0")).values()].map((left) => ({
    keys: keysOf(left[0] as Item),
    left,
  }));
  const drawn = new Set<Item>();
  const taken = new Map<string, number>();
  while (drawn.size < Math.min(size, items.length)) {
    const due = (drawn.size + 1) / items.length;
    const lagOf = ({ keys, left }: (typeof cells)[number]) =>
      left.length === 0
        ? Number.NEGATIVE_INFINITY
        : keys.reduce((sum, key) => sum + due * (shares.get(key) ?? 0) - (taken.get(key) ?? 0), 0);
    const lags = cells.map(lagOf);
    const { keys, left } = cells[lags.indexOf(lags.reduce((a, b) => Math.max(a, b)))] as (typeof cells)[number];
    drawn.add(left.pop() as Item);
    for (const key of keys) taken.set(key, (taken.get(key) ?? 0) + 1);
  }
  return items.filter((item) => drawn.has(item));
}
