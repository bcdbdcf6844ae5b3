import { fingerprintOf } from "../benchmarks/curation/fingerprint.ts";
import { type Benchmark, benchmarkHash } from "../domain/benchmark.ts";
import type { Kind } from "../kinds/kind.ts";
import type { Store } from "../store/store.ts";

/**
 * The id of a built task holds the repository's name, and attempts are stored under that id. A task that the stored
 * version has therefore keeps its id when the repository's remote is renamed, added or replaced by a fork.
 */
export function withEarlierIds(store: Store, kind: Kind, built: Benchmark): Benchmark {
  const earlier = store.benchmark(built.name);
  if (earlier?.kind !== kind.name) return built;
  const builtIds = new Set(built.tasks.map(({ id }) => id));
  const earlierIds = new Set(earlier.tasks.map(({ id }) => id));
  const missing = earlier.tasks.filter(({ id }) => !builtIds.has(id));
  const freeIds = new Map(missing.map((task) => [fingerprintOf(kind, task), task.id]));
  const tasks = built.tasks.map((task) => {
    const id = earlierIds.has(task.id) ? undefined : freeIds.get(fingerprintOf(kind, task));
    if (id === undefined) return task;
    freeIds.delete(fingerprintOf(kind, task));
    return { ...task, id };
  });
  return { ...built, tasks, hash: benchmarkHash(tasks) };
}
