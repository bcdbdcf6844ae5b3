import type { Benchmark } from "../../core/benchmark.ts";
import { UserError } from "../../core/errors.ts";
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

export function saveBenchmark({ store, progress }: Bench, benchmark: Benchmark): void {
  const earlier = store.benchmark(benchmark.name);
  const ids = new Set(benchmark.tasks.map(({ id }) => id));
  const lost = earlier?.sample === false ? earlier.tasks.filter(({ id }) => !ids.has(id)).length : 0;
  if (lost > 0) {
    const text = `"${benchmark.name}" no longer holds ${count(lost, "task")} that it had. Their proofs and attempts are kept: the earlier command brings them back, and --name keeps both.`;
    progress({ type: "note", text });
  }
  store.saveBenchmark(benchmark);
}
