import type { Attempt } from "../core/attempt.ts";
import type { Benchmark } from "../core/benchmark.ts";
import { UserError } from "../core/errors.ts";
import { hashData } from "../core/hash.ts";
import { named } from "../core/named.ts";
import type { Run } from "../core/run.ts";
import type { Usage } from "../core/usage.ts";
import { type BenchmarkReport, type Report, reportBenchmark } from "../report/report.ts";
import { type Bench, BUILD_ONE } from "./bench.ts";

export interface StoredRun {
  id: string;
  run: Run;
  attempts: Attempt[];
  spending: Usage[];
}

export function report(bench: Bench, names: string[]): Report {
  const chosen = names.length > 0 ? [...new Set(names)] : bench.benchmarkNames();
  if (chosen.length === 0)
    throw new UserError("unknown-benchmark", `There is no benchmark in ${bench.storeFolder}.`, BUILD_ONE);
  const benchmarks = chosen.map((name) => bench.benchmark(name));
  return { benchmarks: benchmarks.map((benchmark) => reportOn(bench, benchmark, currentRuns(bench, benchmark))) };
}

export function reportOn(bench: Bench, benchmark: Benchmark, runs: StoredRun[]): BenchmarkReport {
  return reportBenchmark(
    benchmark,
    named(bench.parts.kinds, benchmark.kind, "kind").metrics,
    runs,
    bench.settings.prices,
  );
}

export function storedRuns({ store }: Bench, { name }: Benchmark): StoredRun[] {
  return store
    .runs(name)
    .map((stored) => ({ ...stored, attempts: store.attempts(stored.id), spending: store.journal.spending(stored.id) }));
}

/**
 * The latest run of each agent at each isolation level. An agent whose script or limits changed is another agent
 * under the same name, and its attempts are never mixed with the earlier one's.
 */
export function currentRuns(bench: Bench, benchmark: Benchmark): StoredRun[] {
  const hashes = new Set(benchmark.tasks.map(hashData));
  const relevant = storedRuns(bench, benchmark).filter(({ attempts }) =>
    attempts.some(({ taskHash }) => hashes.has(taskHash)),
  );
  return [...new Map(relevant.map((stored) => [`${stored.run.isolation} ${stored.run.agent}`, stored])).values()];
}
