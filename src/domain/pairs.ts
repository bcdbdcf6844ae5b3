import { groupBy } from "../common/grouping.ts";
import { balancedSample } from "../common/sample.ts";
import type { Counts } from "./grade.ts";
import { type Metric, share } from "./metric.ts";

/** Two tasks with the same `pair` are one unit. They are chosen together, and passed only if both are. */
interface Paired {
  id: string;
  pair?: string | undefined;
}

/** The tasks in their units, each of which is a pair or a single task. */
export function unitsOf<Item extends Paired>(tasks: Item[]): Item[][] {
  return [...groupBy(tasks, (task) => task.pair ?? task).values()];
}

/** Leaves out each member of a pair whose other member is absent. */
export function withoutHalfPairs<Item extends Paired>(tasks: Item[]): Item[] {
  const halves = new Set(unitsOf(tasks).flatMap((unit) => (unit.length === 1 && unit[0]?.pair ? unit : [])));
  return tasks.filter((task) => !halves.has(task));
}

/** Those of `all` that are chosen, or are paired with one that is. */
export function withOtherHalves<Item extends Paired>(chosen: Item[], all: Item[]): Item[] {
  const units = new Set(chosen.map((task) => task.pair ?? task));
  return all.filter((task) => units.has(task.pair ?? task));
}

/** The first `limit` tasks, and one more where that would split a pair. */
export function firstTasks<Item extends Paired>(tasks: Item[], limit: number): Item[] {
  return withOtherHalves(tasks.slice(0, limit), tasks);
}

/** A balanced sample of `size` tasks in whole pairs. It has one more where the last that is drawn is a pair. */
export function sampleOfTasks<Item extends Paired>(
  tasks: Item[],
  size: number,
  seed: unknown,
  classesOf: (task: Item) => string[],
): Item[] {
  const firsts = unitsOf(tasks).map(([first]) => first as Item);
  const weightOf = ({ pair }: Item) => (pair === undefined ? 1 : 2);
  return withOtherHalves(balancedSample(firsts, size, seed, classesOf, weightOf), tasks);
}

/**
 * Adds half of each pair's result to the counts of either member. A member's grade says in `sidePassed` whether it was
 * passed. The attempts at the two are independent, so the chance of passing both is the product of their means.
 */
export function withPairCounts<Entry extends { task: Paired; counts: Counts }>(entries: Entry[]): Entry[] {
  const sides = entries.filter(({ task, counts }) => task.pair !== undefined && counts.sidePassed !== undefined);
  const pairs = groupBy(sides, ({ task }) => task.pair);
  return entries.map((entry) => {
    const [one, other] = (pairs.get(entry.task.pair) ?? []).map(({ counts }) => counts.sidePassed as number);
    if (one === undefined || other === undefined) return entry;
    const halves = { pairs: 1 / 2, pairsPassed: (one * other) / 2, pairsFailedTwice: ((1 - one) * (1 - other)) / 2 };
    return { ...entry, counts: { ...entry.counts, ...halves } };
  });
}

/** The share of the pairs in which both members were passed. */
export function pairMetric(name: string): Metric {
  return {
    ...share(name, ["pairsPassed"], ["pairs"]),
    isPaired: true,
    extremes: () => ({ worst: { sidePassed: 0 }, best: { sidePassed: 1 } }),
  };
}
