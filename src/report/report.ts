import type { Attempt, Ending } from "../core/attempt.ts";
import type { Benchmark, Variant } from "../core/benchmark.ts";
import { hashData } from "../core/hash.ts";
import type { Mark } from "../core/mark.ts";
import { groupBy } from "../core/memo.ts";
import { type Estimate, type Metric, mean } from "../core/metric.ts";
import type { ModelSpec } from "../core/model.ts";
import { repriced } from "../core/price.ts";
import { type Allowance, isControl, type Run } from "../core/run.ts";
import type { Table } from "../core/table.ts";
import type { Task } from "../core/task.ts";
import { sumCosts, type Usage } from "../core/usage.ts";
import { type Alike, alikeTasks } from "./alike.ts";
import { type Costs, costsOf, type Prices, type RunCosts, runCosts } from "./costs.ts";
import { addCounts, countsByTask, estimates, type Scored } from "./estimate.ts";

export interface Report {
  benchmarks: BenchmarkReport[];
}

export interface BenchmarkReport {
  name: string;
  kind: string;
  hash: string;
  /** The public set that it was imported from. Scores compare only within one. */
  variant: Variant | null;
  tasks: number;
  /** Imported tasks that could not be made to run on this machine. They count for no agent. */
  setAside: { task: string; reason: string }[];
  /** The metrics that the first table shows. */
  headline: string[];
  /** Those of the latest judge come first. */
  runs: RunReport[];
  /** The kind's own breakdowns, each of one judge's runs. */
  tables: (Table & { judge: string | null })[];
  /** Where the agents were graded on different tasks: their main metric on those that all of them were graded on. */
  common: { tasks: number; metric: string; scores: { agent: string; score: number | null }[] } | null;
  comparisons: never[];
  alike: Alike;
}

export interface RunReport extends Pick<Run, "agent" | "isolation" | "gradingIsolation" | "limits">, RunCosts {
  scaffold: string;
  /** The scaffold's. */
  version: string | null;
  model: ModelSpec | null;
  allowance: Allowance;
  /** What it could reach beside its model. */
  hosts: string[];
  /** Null where tests decide. Scores compare only under one judge. */
  judge: string | null;
  /** In US dollars, and no part of `cost`. */
  judgeCost: number | null;
  /** Over graded attempts only. */
  metrics: Record<string, Estimate>;
  /** Tasks with at least one graded attempt: the n of the intervals. */
  gradedTasks: number;
  attemptedTasks: number;
  errors: number;
  /** Attempts on which the judge gave no verdict. */
  unscored: number;
  /** The mean score if every error and unscored attempt had scored 0, and if every one had scored 1. */
  bounds: { low: number; high: number };
  /** The mean score over all of the benchmark's tasks, with 0 for each that was not graded, as leaderboards count. */
  overAll: number;
  attempts: AttemptReport[];
}

export interface AttemptReport extends Costs {
  task: string;
  attempt: number;
  outcome: "graded" | "error" | "unscored";
  score: number | null;
  /** The grader's code for the score, or the code of our error. */
  reason: string;
  message: string | null;
  ending: Ending | null;
  seconds: number | null;
  notes: string[];
  warnings: string[];
  marks: Mark[];
}

/** A run with its graded attempts, in the order of the tasks. */
export interface ScoredRun {
  run: Run;
  report: RunReport;
  scored: Scored[];
}

export type Analyse = (runs: ScoredRun[]) => Table[];

/** Reports on the benchmark's current tasks. Attempts at an earlier version of a task are left out. */
export function reportBenchmark(
  benchmark: Benchmark,
  { metrics, analyse }: { metrics: Metric[]; analyse?: Analyse | undefined },
  runs: { run: Run; attempts: Attempt[]; spending?: Usage[] }[],
  prices: Prices = {},
): BenchmarkReport {
  const { name, kind, hash, variant = null, tasks } = benchmark;
  const order = new Map(tasks.map((task, index) => [hashData(task), index]));
  const place = (attempt: Attempt) => order.get(attempt.taskHash) ?? -1;
  const setAside = setAsideIn(
    runs
      .filter(({ run }) => run.gradingIsolation !== "unknown")
      .flatMap(({ attempts }) => attempts.filter((attempt) => place(attempt) >= 0))
      .sort((a, b) => place(a) - place(b)),
  );
  // A task that nothing was handed in for is never tried, and would otherwise count against just that run.
  const alike = (attempt: Attempt) =>
    attempt.grades[0]?.reason === "not-submitted" && setAside.has(attempt.task)
      ? { ...attempt, grades: [], error: setAside.get(attempt.task) ?? null }
      : attempt;
  const scoredRuns = runs.flatMap(({ run, attempts, spending = [] }): ScoredRun[] => {
    const current = attempts.filter((attempt) => place(attempt) >= 0).map(alike);
    current.sort((a, b) => place(a) - place(b) || a.number - b.number);
    const scored = current.flatMap((one) =>
      one.grades.slice(0, 1).map((grade) => ({
        task: tasks[place(one)] as Task,
        number: one.number,
        grade,
        submission: one.work?.submission,
      })),
    );
    if (current.length === 0) return [];
    const report = {
      ...reportRun(run, current, tasks.length, prices),
      // Without a judge only the empty answers have a score, which would be a wrong one for the run.
      metrics: estimates(metrics, current.some(({ error }) => error?.code === "no-judge") ? [] : scored),
      ...runCosts(run, current, spending, prices),
    };
    return [{ run, report, scored }];
  });
  const judges = [...groupBy(scoredRuns.toReversed(), ({ report }) => report.judge)].map(([judge, own]) => ({
    judge,
    own: own.reverse(),
  }));
  return {
    ...{ name, kind, hash, variant, tasks: tasks.length },
    setAside: [...setAside].map(([task, { message }]) => ({ task, reason: message })),
    headline: metrics.flatMap((metric) => (metric.isDetail ? [] : metric.name)),
    runs: judges.flatMap(({ own }) => own.map(({ report }) => report)),
    tables: judges.flatMap(({ judge, own }) => (analyse?.(own) ?? []).map((table) => ({ ...table, judge }))),
    common: commonTasks(
      judges[0]?.own ?? [],
      (metrics.find(({ isMain }) => isMain) ?? metrics.findLast(({ isDetail }) => !isDetail)) as Metric,
    ),
    comparisons: [],
    alike: alikeTasks(
      (judges[0]?.own ?? []).flatMap(({ run, scored }) => (isControl(run.spec.scaffold) ? [] : [scored])),
    ),
  };
}

/** A task that some run could be graded on is not set aside. For a run that could not be, it is an error like any other. */
function setAsideIn(attempts: Attempt[]): Map<string, NonNullable<Attempt["error"]>> {
  const ran = new Set(
    attempts.flatMap(({ task, grades: [grade] }) => (grade && grade.reason !== "not-submitted" ? task : [])),
  );
  return new Map(
    attempts.flatMap(({ task, error }) =>
      error?.code === "set-aside" && !ran.has(task) ? [[task, error] as const] : [],
    ),
  );
}

function commonTasks(runs: ScoredRun[], metric: Metric): BenchmarkReport["common"] {
  const agents = runs.filter(({ run }) => !isControl(run.spec.scaffold));
  const graded = agents.map(({ scored }) => new Set(scored.map(({ task }) => task)));
  const shared = new Set([...(graded[0] ?? [])].filter((task) => graded.every((tasks) => tasks.has(task))));
  if (graded.every(({ size }) => size === shared.size)) return null;
  const scores = agents.map(({ run: { agent }, scored }) => {
    const counts = countsByTask(scored.filter(({ task }) => shared.has(task))).map((one) => one.counts);
    return { agent, score: shared.size > 0 ? metric.value(addCounts(counts)) : null };
  });
  return { tasks: shared.size, metric: metric.name, scores };
}

function reportRun(
  run: Run,
  attempts: Attempt[],
  allTasks: number,
  prices: Prices,
): Omit<RunReport, keyof RunCosts | "metrics"> {
  const tasks = [...groupBy(attempts, ({ task }) => task).values()];
  const judging = attempts.flatMap(({ grades }) => grades[0]?.usage ?? []);
  const meanScore = (ifError: number) =>
    mean(tasks.flatMap((tries) => mean(tries.map(({ grades }) => grades[0]?.score ?? ifError)) ?? [])) ?? ifError;

  return {
    agent: run.agent,
    scaffold: run.spec.scaffold,
    version: run.spec.version ?? null,
    model: run.spec.model ?? null,
    allowance: run.spec.allowance ?? {},
    hosts: run.spec.hosts ?? [],
    isolation: run.isolation,
    gradingIsolation: run.gradingIsolation,
    limits: run.limits,
    judge: run.judge?.name ?? null,
    judgeCost: sumCosts(judging.map((usage) => repriced(usage, prices))),
    gradedTasks: tasks.filter((tries) => tries.some(({ grades }) => grades.length > 0)).length,
    attemptedTasks: tasks.length,
    errors: attempts.filter(({ error }) => error && !error.isUnscored).length,
    unscored: attempts.filter(({ error }) => error?.isUnscored).length,
    bounds: { low: meanScore(0), high: meanScore(1) },
    overAll: (meanScore(0) * tasks.length) / allTasks,
    attempts: attempts.map((attempt) => reportAttempt(run, attempt, prices)),
  };
}

export function reportAttempt(
  run: Run,
  { task, number, work, grades: [grade], marks = [], error }: Attempt,
  prices: Prices,
): AttemptReport {
  return {
    task,
    attempt: number,
    outcome: grade ? "graded" : error?.isUnscored ? "unscored" : "error",
    score: grade?.score ?? null,
    reason: grade?.reason ?? error?.code ?? "",
    message: error?.message ?? null,
    ending: work?.ending ?? null,
    seconds: work?.seconds ?? null,
    ...costsOf(run, work?.usage ?? [], prices),
    notes: grade?.notes ?? [],
    warnings: work?.warnings ?? [],
    marks,
  };
}
