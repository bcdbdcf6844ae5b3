import { hashData } from "../common/hash.ts";
import { groupBy } from "../common/memo.ts";
import { type Metric, sum } from "../domain/metric.ts";
import { modelName } from "../domain/model.ts";
import type { Task } from "../domain/task.ts";
import { type Comparison, compareAll, type Pair, pairsOf, Side } from "./compare.ts";
import type { Effect, ScoredRun } from "./document.ts";
import { sideOf, withoutUnusable } from "./missing-scores.ts";
import { chooseCompared } from "./ranking.ts";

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

/** Each cell counts as one attempt, however many it had. */
function pooled(name: string, cells: Side[], tasks: Task[]): Side {
  const graded = tasks.filter((task) => cells.every(({ counts }) => counts.has(task)));
  const scored = graded.flatMap((task) =>
    cells.map((cell) => ({ task, grade: { score: cell.scores.get(task) ?? 0, counts: cell.counts.get(task) ?? {} } })),
  );
  return new Side(name, scored, {
    countOn: (some) => sum(cells.map(({ gaps }) => gaps.countOn(some))),
    fill(extreme, some) {
      const filled = cells.flatMap((cell) => cell.completed(extreme, some) ?? []);
      return filled.length === cells.length ? pooled(name, filled, some) : undefined;
    },
  });
}

/** For runs that fill at least two rows and two columns of a matrix of scaffolds and models. */
export function effectsOf(agents: ScoredRun[], metric: Metric): Effect[] {
  const { runs, tasks: chosen } = chooseCompared(agents.filter(({ run }) => run.spec.model));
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
      const cellsOf = (own: ScoredRun[]) => across.flatMap((name) => own.findLast((one) => held(one) === name) ?? []);
      const tasks = withoutUnusable(chosen, [...cellsOf(ours), ...cellsOf(theirs)]);
      const sideFor = (name: string, own: ScoredRun[]) => {
        const cells = cellsOf(own).map((cell) => sideOf(name, cell, metric, runs));
        return pooled(name, cells, tasks);
      };
      const left = sideFor(first, ours);
      const right = sideFor(second, theirs);
      const sides: Pair = [left, right, tasks];
      return tasks.some((task) => left.counts.has(task) && right.counts.has(task)) ? { of, across, sides } : [];
    });
  const found = [...contrasts("model", model, scaffold), ...contrasts("scaffold", scaffold, model)];
  const compared = compareAll(
    found.map(({ sides }) => sides),
    metric,
  );
  return found.map(({ of, across }, index) => ({ of, across, ...(compared[index] as Comparison) }));
}
