import type { Attempt, Ending } from "../core/attempt.ts";
import type { Benchmark } from "../core/benchmark.ts";
import type { Counts } from "../core/grade.ts";
import { hashData } from "../core/hash.ts";
import { memo } from "../core/memo.ts";
import type { Metric } from "../core/metric.ts";
import type { Run } from "../core/run.ts";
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
  comparisons: never[];
}

/** All null where nothing was graded. */
export interface Estimate {
  value: number | null;
  low: number | null;
  high: number | null;
}

export interface RunReport extends Pick<Run, "agent" | "isolation" | "gradingIsolation" | "limits"> {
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

export interface AttemptReport {
  task: string;
  attempt: number;
  outcome: "graded" | "error" | "unscored";
  score: number | null;
  /** The grader's code for the score, or the code of our error. */
  reason: string;
  message: string | null;
  ending: Ending | null;
  notes: string[];
  warnings: string[];
}

/** Reports on the benchmark's current tasks. Attempts at an earlier version of a task are left out. */
export function reportBenchmark(
  benchmark: Benchmark,
  metrics: Metric[],
  runs: { run: Run; attempts: Attempt[] }[],
): BenchmarkReport {
  const order = new Map(benchmark.tasks.map((task, index) => [hashData(task), index]));
  const place = (attempt: Attempt) => order.get(attempt.taskHash) ?? -1;
  const reports = runs.flatMap(({ run, attempts }) => {
    const current = attempts.filter((attempt) => place(attempt) >= 0);
    current.sort((a, b) => place(a) - place(b) || a.number - b.number);
    return current.length > 0 ? [reportRun(run, current, metrics)] : [];
  });
  const { name, kind, hash, tasks } = benchmark;
  return { name, kind, hash, tasks: tasks.length, runs: reports, comparisons: [] };
}

function reportRun(run: Run, attempts: Attempt[], metrics: Metric[]): RunReport {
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
    isolation: run.isolation,
    gradingIsolation: run.gradingIsolation,
    limits: run.limits,
    metrics: Object.fromEntries(metrics.map((metric) => [metric.name, estimate(metric, counts)])),
    gradedTasks: graded.length,
    attemptedTasks: tasks.length,
    errors: attempts.filter(({ error }) => error).length,
    bounds: { low: meanScore(0), high: meanScore(1) },
    attempts: attempts.map(reportAttempt),
  };
}

function estimate(metric: Metric, counts: Counts): Estimate {
  const whole = metric.whole(counts);
  if (whole === 0) return { value: null, low: null, high: null };
  const value = metric.part(counts) / whole;
  return { value, ...wilson(value, whole) };
}

export function reportAttempt({ task, number, work, grades: [grade], error }: Attempt): AttemptReport {
  return {
    task,
    attempt: number,
    outcome: grade ? "graded" : "error",
    score: grade?.score ?? null,
    reason: grade?.reason ?? error?.code ?? "",
    message: error?.message ?? null,
    ending: work?.ending ?? null,
    notes: grade?.notes ?? [],
    warnings: work?.warnings ?? [],
  };
}

function mean(values: number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}
