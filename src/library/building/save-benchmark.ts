import { type Benchmark, benchmarkHash } from "../../core/benchmark.ts";
import { UserError } from "../../core/errors.ts";
import { withEdits } from "../../core/label.ts";
import { count } from "../../core/words.ts";
import type { Bench } from "../bench.ts";

export function checkName(name: string): string {
  if (/^[\p{L}\p{N}][^\p{C}]{0,99}$/u.test(name)) return name;
  throw new UserError(
    "bad-name",
    `"${name}" cannot name a benchmark.`,
    "Start it with a letter or a digit, and keep it under 100 characters.",
  );
}

/** Saves it with the edits that were made to its briefs, and gives it as it is stored. */
export function saveBenchmark({ store, progress }: Bench, benchmark: Benchmark): Benchmark {
  const earlier = store.benchmark(benchmark.name);
  const ids = new Set(benchmark.tasks.map(({ id }) => id));
  const lost = earlier?.sample === false ? earlier.tasks.filter(({ id }) => !ids.has(id)).length : 0;
  if (lost > 0) {
    const text = `"${benchmark.name}" no longer holds ${count(lost, "task")} that it had. Their proofs and attempts are kept: the earlier command brings them back, and --name keeps both.`;
    progress({ type: "note", text });
  }
  const tasks = withEdits(benchmark.tasks, store.screening.labels(benchmark.name));
  const isEdited = tasks.some((task, index) => task !== benchmark.tasks[index]);
  store.saveBenchmark(isEdited ? { ...benchmark, tasks, hash: benchmarkHash(tasks) } : benchmark);
  return store.benchmark(benchmark.name) as Benchmark;
}
