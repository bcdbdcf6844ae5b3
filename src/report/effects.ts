import { groupBy } from "../common/grouping.ts";
import { hashData } from "../common/hash.ts";
import { type Metric, sum } from "../domain/metric.ts";
import { modelName } from "../domain/model.ts";
import type { Task } from "../domain/task.ts";
import { AgentScores, type MissingScores } from "./agent-scores.ts";
import { type Comparison, compareAll, type Pair, pairsOf } from "./compare.ts";
import type { Effect, ScoredRun } from "./document.ts";
import { scoresOfRun, withoutUnusable } from "./missing-scores.ts";
import { chooseCompared } from "./ranking.ts";
import { joinProgress } from "./run-progress.ts";

/** Returns a function that names a run's value of one factor. Two values that would have the same name are numbered. */
function factor(runs: ScoredRun[], identify: (run: ScoredRun) => unknown, nameOf: (run: ScoredRun) => string) {
  const names = new Map<ScoredRun, string>();
  for (const [name, namesakes] of groupBy(runs, nameOf)) {
    const groups = [...groupBy(namesakes, (run) => hashData(identify(run))).values()];
    for (const [index, group] of groups.entries())
      for (const run of group) names.set(run, groups.length > 1 ? `${name} (${index + 1})` : name);
  }
  return (run: ScoredRun) => names.get(run) as string;
}

/** Pools cells of the matrix. Each counts as one attempt at a task, however many it had. */
function pooled(name: string, cells: AgentScores[], tasks: Task[]): AgentScores {
  const graded = tasks.filter((task) => cells.every(({ counts }) => counts.has(task)));
  const scored = graded.flatMap((task) =>
    cells.map((cell) => ({ task, grade: { score: cell.scores.get(task) ?? 0, counts: cell.counts.get(task) ?? {} } })),
  );
  const missingScores: MissingScores = {
    countOn: (subset) => sum(cells.map(({ missing }) => missing.countOn(subset))),
    tooLowOn: (subset) => sum(cells.map(({ missing }) => missing.tooLowOn(subset))),
    fill(extreme, subset) {
      const filled = cells.flatMap((cell) => cell.completed(extreme, subset) ?? []);
      return filled.length === cells.length ? pooled(name, filled, subset) : undefined;
    },
  };
  return new AgentScores(name, scored, missingScores, joinProgress(cells.map(({ progress }) => progress)));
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
  const contrasts = (of: Effect["of"], varied: typeof model, heldEqual: typeof model) =>
    pairsOf([...groupBy(runs, varied)]).flatMap(([[first, ours], [second, theirs]]) => {
      const across = [...new Set(ours.map(heldEqual))].filter((name) => theirs.some((run) => heldEqual(run) === name));
      if (across.length < 2) return [];
      const cellsOf = (group: ScoredRun[]) =>
        across.flatMap((name) => group.findLast((run) => heldEqual(run) === name) ?? []);
      const tasks = withoutUnusable(chosen, [...cellsOf(ours), ...cellsOf(theirs)]);
      const sideFor = (name: string, group: ScoredRun[]) => {
        const cells = cellsOf(group).map((cell) => scoresOfRun(name, cell, metric, runs));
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
