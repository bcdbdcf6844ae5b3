import { hashData } from "../core/hash.ts";
import { groupBy } from "../core/memo.ts";
import type { Metric } from "../core/metric.ts";
import { modelName } from "../core/model.ts";
import { type Comparison, compareAll, pairsOf, Side } from "./compare.ts";
import type { Effect, ScoredRun } from "./document.ts";

/** Names for the values of one factor. Two that would have the same name are numbered. */
function factor(runs: ScoredRun[], identify: (one: ScoredRun) => unknown, call: (one: ScoredRun) => string) {
  const names = new Map<ScoredRun, string>();
  for (const [name, alike] of groupBy(runs, call)) {
    const values = [...groupBy(alike, (one) => hashData(identify(one))).values()];
    for (const [index, own] of values.entries())
      for (const one of own) names.set(one, values.length > 1 ? `${name} (${index + 1})` : name);
  }
  return (one: ScoredRun) => names.get(one) as string;
}

/** For runs that fill at least two rows and two columns of a matrix of scaffolds and models. */
export function effectsOf(agents: ScoredRun[], metric: Metric): Effect[] {
  const runs = agents.filter(({ run }) => run.spec.model);
  const model = factor(
    runs,
    ({ run }) => run.spec.model,
    ({ run: { spec } }) => (spec.model ? modelName(spec.model) : ""),
  );
  const scaffold = factor(
    runs,
    ({ run }) => [{ ...run.spec, model: undefined }, run.limits],
    ({ run }) => run.spec.scaffold,
  );
  const contrasts = (of: Effect["of"], varied: typeof model, held: typeof model) =>
    pairsOf([...groupBy(runs, varied)]).flatMap(([[first, ours], [second, theirs]]) => {
      const across = [...new Set(ours.map(held))].filter((name) => theirs.some((one) => held(one) === name));
      if (across.length < 2) return [];
      const cellsOf = (own: ScoredRun[]) =>
        across.map((name) => new Side(name, own.findLast((one) => held(one) === name)?.scored ?? []));
      const [left, right] = [cellsOf(ours), cellsOf(theirs)];
      const all = [...left, ...right];
      const tasks = [...(left[0]?.counts.keys() ?? [])].filter((task) => all.every(({ counts }) => counts.has(task)));
      // Each cell counts as one attempt, however many it had.
      const pooled = (name: string, cells: Side[]) =>
        new Side(
          name,
          tasks.flatMap((task) =>
            cells.map((cell) => ({
              task,
              grade: { score: cell.scores.get(task) ?? 0, counts: cell.counts.get(task) ?? {} },
            })),
          ),
        );
      return tasks.length > 0
        ? { of, across, sides: [pooled(first, left), pooled(second, right)] as [Side, Side] }
        : [];
    });
  const found = [...contrasts("model", model, scaffold), ...contrasts("scaffold", scaffold, model)];
  const compared = compareAll(
    found.map(({ sides }) => sides),
    metric,
  );
  return found.map(({ of, across }, index) => ({ of, across, ...(compared[index] as Comparison) }));
}
