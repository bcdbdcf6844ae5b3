import { fingerprintOf } from "../benchmarks/curation/fingerprint.ts";
import { type Benchmark, benchmarkHash } from "../domain/benchmark.ts";
import type { Kind } from "../kinds/kind.ts";
import type { Store } from "../store/store.ts";

/**
 * Gives each built task the id that the same task has in the stored version. An id holds the repository's name, and
 * attempts are stored under the id, so they would be lost when a remote is renamed, added or replaced by a fork.
 */
export function withEarlierIds(store: Store, kind: Kind, built: Benchmark): Benchmark {
  const earlier = store.benchmark(built.name);
  if (earlier?.kind !== kind.name) return built;
  const builtIds = new Set(built.tasks.map(({ id }) => id));
  const earlierIds = new Set(earlier.tasks.map(({ id }) => id));
  const missing = earlier.tasks.filter(({ id }) => !builtIds.has(id));
  const freeIds = new Map(missing.map((task) => [fingerprintOf(kind, task), task.id]));
  const tasks = built.tasks.map((task) => {
    if (earlierIds.has(task.id)) return task;
    const fingerprint = fingerprintOf(kind, task);
    const id = freeIds.get(fingerprint);
    if (id === undefined) return task;
    freeIds.delete(fingerprint);
    return { ...task, id };
  });
  return { ...built, tasks, hash: benchmarkHash(tasks) };
}
