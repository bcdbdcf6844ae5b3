import { listSome } from "../common/words.ts";
import type { Metric } from "../domain/metric.ts";
import type { Task } from "../domain/task.ts";
import { gradedForBoth } from "./compare.ts";
import type { BenchmarkReport, PooledDifference, PooledReport, RunComparison, ScoredRun } from "./document.ts";
import { scoresOfRun } from "./missing-scores.ts";
import { sentences } from "./pair-texts.ts";
import { disagreementP } from "./statistics/disagreement.ts";
import { ALPHA } from "./statistics/levels.ts";
import { EPSILON } from "./statistics/paired-tests.ts";
import { differencesOn, testPair } from "./test-pair.ts";

/** The tasks that one benchmark brings to a pool. */
export interface PoolMember {
  name: string;
  tasks: Task[];
}

/** `whole` is the report on all the members' tasks as one set, and `runs` are its runs. */
export function poolReport(
  whole: BenchmarkReport,
  members: PoolMember[],
  runs: ScoredRun[],
  metric: Metric,
): PooledReport {
  const [ranking = null] = whole.rankings;
  const comparisons = whole.comparisons.filter(({ judge }) => judge === ranking?.judge);
  const byBenchmark = comparisons.map((comparison) => differencesOf(comparison, members, runs, metric));
  const labelOf = (name: string) => whole.runs.find((run) => run.name === name)?.label ?? name;
  const disagreements = byBenchmark.map((pair) => disagreementText(pair, members, labelOf));
  return {
    benchmarks: members.map(({ name }) => name),
    tasks: whole.tasks,
    metric: whole.metric,
    headline: whole.headline,
    verdict: { ...whole.verdict, text: sentences(whole.verdict.text, ...disagreements) },
    runs: whole.runs.map((run) => ({ ...run, attempts: [] })),
    ranking,
    comparisons,
    byBenchmark,
  };
}

function differencesOf(
  comparison: RunComparison,
  members: PoolMember[],
  runs: ScoredRun[],
  metric: Metric,
): PooledDifference {
  const scoresOf = (id: string) =>
    scoresOfRun(id, runs.find(({ report }) => report.id === id) as ScoredRun, metric, []);
  const first = scoresOf(comparison.firstRun);
  const second = scoresOf(comparison.secondRun);
  const graded = members.map(({ tasks }) => gradedForBoth([first, second, tasks], metric));
  const groups = graded.filter(({ length }) => length > 0).map((tasks) => differencesOn(first, second, tasks, metric));
  return {
    first: comparison.first,
    second: comparison.second,
    differences: graded.map((tasks) => {
      if (tasks.length === 0) return null;
      const { difference, wins, losses } = testPair(first, second, tasks, metric, comparison.stage);
      return { difference, wins, losses, tasks: tasks.length };
    }),
    disagreementP: groups.length > 1 ? disagreementP(groups) : null,
  };
}

function disagreementText(pair: PooledDifference, members: PoolMember[], labelOf: (name: string) => string): string {
  const namesWhere = (isMet: (gap: number | undefined) => boolean) =>
    members.flatMap(({ name }, index) => (isMet(pair.differences[index]?.difference.value) ? name : []));
  const first = labelOf(pair.first);
  const second = labelOf(pair.second);
  const absent = namesWhere((gap) => gap === undefined);
  const reversed = namesWhere((gap) => gap !== undefined && gap < -EPSILON);
  const isReal = pair.disagreementP !== null && pair.disagreementP < ALPHA;
  return sentences(
    absent.length > 0 && `${first} and ${second} share no task on ${listSome(absent)}.`,
    isReal && `The benchmarks disagree on the gap between ${first} and ${second}.`,
    reversed.length > 0 &&
      `${second} scores higher than ${first} on ${listSome(reversed)}${isReal ? "" : ", which may be chance"}.`,
  );
}
