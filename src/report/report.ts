import type { Attempt, Ending } from "../core/attempt.ts";
import type { Benchmark } from "../core/benchmark.ts";
import type { Counts } from "../core/grade.ts";
import { hashData } from "../core/hash.ts";
import { memo } from "../core/memo.ts";
import type { Metric } from "../core/metric.ts";
import type { ModelSpec } from "../core/model.ts";
import { type Allowance, isControl, type Run } from "../core/run.ts";
import type { Usage } from "../core/usage.ts";
import { type Costs, costsOf, type Prices, type RunCosts, runCosts } from "./costs.ts";
import { wilson } from "./wilson.ts";

export interface Report {
  benchmarks: BenchmarkReport[];
}

export interface BenchmarkReport {
  name: string;
  kind: string;
  hash: string;
  tasks: number;
  runs: RunReport[];
  /** Where the agents were graded on different tasks: their mean scores on those that all of them were graded on. */
  common: { tasks: number; scores: { agent: string; score: number | null }[] } | null;
  comparisons: never[];
}

/** All null where nothing was graded. */
export interface Estimate {
  value: number | null;
  low: number | null;
  high: number | null;
}

export interface RunReport extends Pick<Run, "agent" | "isolation" | "gradingIsolation" | "limits">, RunCosts {
  scaffold: string;
  /** The scaffold's. */
  version: string | null;
  model: ModelSpec | null;
  allowance: Allowance;
  /** What it could reach beside its model. */
  hosts: string[];
  /** Over graded attempts only. */
  metrics: Record<string, Estimate>;
  /** Tasks with at least one graded attempt: the n of the intervals. */
  gradedTasks: number;
  attemptedTasks: number;
  errors: number;
  /** The mean score if every error had scored 0, and if every one had scored 1. */
  bounds: { low: number; high: number };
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
}

/** Reports on the benchmark's current tasks. Attempts at an earlier version of a task are left out. */
export function reportBenchmark(
  benchmark: Benchmark,
  metrics: Metric[],
  runs: { run: Run; attempts: Attempt[]; spending?: Usage[] }[],
  prices: Prices = {},
): BenchmarkReport {
  const order = new Map(benchmark.tasks.map((task, index) => [hashData(task), index]));
  const place = (attempt: Attempt) => order.get(attempt.taskHash) ?? -1;
  const reports = runs.flatMap(({ run, attempts, spending = [] }) => {
    const current = attempts.filter((attempt) => place(attempt) >= 0);
    current.sort((a, b) => place(a) - place(b) || a.number - b.number);
    return current.length > 0
      ? [{ ...reportRun(run, current, metrics, prices), ...runCosts(run, current, spending, prices) }]
      : [];
  });
  const { name, kind, hash, tasks } = benchmark;
  return { name, kind, hash, tasks: tasks.length, runs: reports, common: commonTasks(reports), comparisons: [] };
}

function commonTasks(reports: RunReport[]): BenchmarkReport["common"] {
  const agents = reports.filter(({ scaffold }) => !isControl(scaffold));
  const graded = agents.map(
    ({ attempts }) => new Set(attempts.flatMap(({ task, score }) => (score === null ? [] : [task]))),
  );
  const shared = [...(graded[0] ?? [])].filter((task) => graded.every((tasks) => tasks.has(task)));
  if (graded.every(({ size }) => size === shared.length)) return null;
  const scores = agents.map(({ agent, attempts }) => {
    const scoreOn = (task: string) =>
      mean(attempts.flatMap((attempt) => (attempt.task === task ? (attempt.score ?? []) : [])));
    return { agent, score: shared.length > 0 ? mean(shared.map(scoreOn)) : null };
  });
  return { tasks: shared.length, scores };
}

function reportRun(run: Run, attempts: Attempt[], metrics: Metric[], prices: Prices): Omit<RunReport, keyof RunCosts> {
  const byTask = new Map<string, Attempt[]>();
  for (const attempt of attempts) memo(byTask, attempt.task, () => []).push(attempt);
  const tasks = [...byTask.values()];

  // The task is the unit: attempts at one task are not independent, so they are averaged first.
  const graded = tasks.map((tries) => tries.flatMap(({ grades }) => grades.slice(0, 1))).filter(({ length }) => length);
  const counts: Counts = {};
  for (const grades of graded) {
    for (const name of new Set(grades.flatMap((grade) => Object.keys(grade.counts)))) {
      counts[name] = (counts[name] ?? 0) + mean(grades.map((grade) => grade.counts[name] ?? 0));
    }
  }
  const meanScore = (ifError: number) =>
    mean(tasks.map((tries) => mean(tries.map(({ grades }) => grades[0]?.score ?? ifError))));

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
    metrics: Object.fromEntries(metrics.map((metric) => [metric.name, estimate(metric, counts)])),
    gradedTasks: graded.length,
    attemptedTasks: tasks.length,
    errors: attempts.filter(({ error }) => error).length,
    bounds: { low: meanScore(0), high: meanScore(1) },
    attempts: attempts.map((attempt) => reportAttempt(run, attempt, prices)),
  };
}

function estimate(metric: Metric, counts: Counts): Estimate {
  const whole = metric.whole(counts);
  if (whole === 0) return { value: null, low: null, high: null };
  const value = metric.part(counts) / whole;
  return { value, ...wilson(value, whole) };
}

export function reportAttempt(
  run: Run,
  { task, number, work, grades: [grade], error }: Attempt,
  prices: Prices,
): AttemptReport {
  return {
    task,
    attempt: number,
    outcome: grade ? "graded" : "error",
    score: grade?.score ?? null,
    reason: grade?.reason ?? error?.code ?? "",
    message: error?.message ?? null,
    ending: work?.ending ?? null,
    seconds: work?.seconds ?? null,
    ...costsOf(run, work?.usage ?? [], prices),
    notes: grade?.notes ?? [],
    warnings: work?.warnings ?? [],
  };
}

function mean(values: number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}
