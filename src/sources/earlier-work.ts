import { auditStatusesOf } from "../benchmarks/audit-statuses.ts";
import { addFingerprints } from "../benchmarks/curation/add-fingerprints.ts";
import { fingerprintOf } from "../benchmarks/curation/fingerprint.ts";
import { withEdits } from "../benchmarks/curation/match-labels.ts";
import { keepFlags } from "../benchmarks/keep-flags.ts";
import { hashData } from "../common/hash.ts";
import { mergeChanges } from "../common/merge-changes.ts";
import type { Context } from "../context/context.ts";
import { benchmarkHash } from "../domain/benchmark.ts";
import type { Task } from "../domain/task.ts";
import type { Kind } from "../kinds/kind.ts";
import type { EarlierWork } from "../pipeline/build/screen-tasks.ts";

/** What earlier builds, audits and people have made of the tasks of the benchmark with this name. */
export function earlierWorkOn(context: Context, kind: Kind, name: string): EarlierWork {
  const { store } = context;
  const stored = store.benchmark(name);
  const earlier = stored?.kind === kind.name ? stored.tasks : [];
  const earlierById = new Map(earlier.map((task) => [task.id, task]));
  return {
    resume: (proved) =>
      withEarlierIds(kind, earlier, proved).map((task) => withEarlierRepairs(kind, task, earlierById.get(task.id))),
    edit: (tasks) => withEdits(kind, tasks, addFingerprints(store, kind, store.screening.labels(name)).labels),
    keepFlags: (tasks) => keepFlags(context, kind, earlier, tasks),
    statuses: (tasks) =>
      auditStatusesOf(context, { name, kind: kind.name, origins: [], tasks, hash: benchmarkHash(tasks) }),
  };
}

/**
 * Gives each built task the id that the same task has in the stored version. An id holds the repository's name, and
 * attempts are stored under the id, so they would be lost when a remote is renamed, added or replaced by a fork.
 */
function withEarlierIds(kind: Kind, earlier: Task[], built: Task[]): Task[] {
  const builtIds = new Set(built.map(({ id }) => id));
  const earlierIds = new Set(earlier.map(({ id }) => id));
  const missing = earlier.filter(({ id }) => !builtIds.has(id));
  const freeIds = new Map(missing.map((task) => [fingerprintOf(kind, task), task.id]));
  const wasPaired = (task: Task) => missing.some(({ pair }) => pair === task.pair);
  return built.map((task) => {
    // The id that a task had before it got a pair would tell it from the other member.
    if (earlierIds.has(task.id) || (task.pair !== undefined && !wasPaired(task))) return task;
    const fingerprint = fingerprintOf(kind, task);
    const id = freeIds.get(fingerprint);
    if (id === undefined) return task;
    freeIds.delete(fingerprint);
    return { ...task, id };
  });
}

/**
 * Repairs carry over to a task with the same content. The proof may now give another key, as when a later task shows a
 * test to be flaky. A repaired key then takes on that change too, unless the two disagree.
 */
function withEarlierRepairs(kind: Kind, proved: Task, earlier: Task | undefined): Task {
  if (!earlier?.repaired || fingerprintOf(kind, earlier) !== fingerprintOf(kind, proved)) return proved;
  const { from, by } = earlier.repaired;
  const isKeyRepaired = from.key !== undefined;
  const key = isKeyRepaired ? mergeChanges(from.key, earlier.key, proved.key) : { value: proved.key };
  if (!key) return proved;

  const added = earlier.tags.filter((tag) => !from.tags.includes(tag));
  const kept = proved.tags.filter((tag) => earlier.tags.includes(tag) || !from.tags.includes(tag));
  const hasSameTags = hashData(from.tags) === hashData(proved.tags);
  return {
    ...proved,
    brief: earlier.brief,
    ...(earlier.original && { original: earlier.original }),
    key: key.value,
    tags: hasSameTags ? earlier.tags : [...new Set([...kept, ...added])],
    repaired: { from: { ...from, tags: proved.tags, ...(isKeyRepaired && { key: proved.key }) }, by },
  };
}
