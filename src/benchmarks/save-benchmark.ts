import { shellWord } from "../common/shell-word.ts";
import { count, listSome } from "../common/words.ts";
import type { Context } from "../context/context.ts";
import { type Benchmark, benchmarkHash } from "../domain/benchmark.ts";
import { UserError } from "../domain/errors.ts";
import type { Label } from "../domain/label.ts";
import { named } from "../domain/named.ts";
import { hashOfTask } from "../domain/task.ts";
import type { Kind } from "../kinds/kind.ts";
import { addFingerprints } from "./curation/add-fingerprints.ts";
import { labelMatcher, withEdits } from "./curation/match-labels.ts";
import { standingLabels } from "./curation/undone-labels.ts";

export function checkName(name: string): string {
  if (/^[\p{L}\p{N}][^\p{C}]{0,99}$/u.test(name)) return name;
  throw new UserError(
    "bad-name",
    `"${name}" cannot name a benchmark.`,
    "Start it with a letter or a digit, and keep it under 100 characters.",
  );
}

/**
 * Saves the benchmark with the edits to its briefs, and returns it as stored. Notes say what stays with the earlier
 * version.
 */
export function saveBenchmark(context: Context, benchmark: Benchmark): Benchmark {
  const { store } = context;
  const kind = named(context.parts.kinds, benchmark.kind, "kind");
  const earlier = store.benchmark(benchmark.name);
  const labels = saveFingerprints(context, kind, benchmark, earlier);
  const tasks = withEdits(kind, benchmark.tasks, labels);
  store.saveBenchmark({ ...benchmark, tasks, hash: benchmarkHash(tasks) });
  const saved = store.benchmark(benchmark.name) as Benchmark;
  if (earlier && earlier.hash !== saved.hash) {
    const notes = [
      lostTasksNote(earlier, saved),
      earlierRunsNote(context, earlier, saved),
      lapsedLabelsNote(kind, standingLabels(labels), earlier, saved),
    ];
    for (const text of notes) if (text) context.progress({ type: "note", text });
  }
  return saved;
}

/** Returns the benchmark's labels, and stores the fingerprints that it finds for those that have none. */
function saveFingerprints(
  context: Context,
  kind: Kind,
  { name, tasks }: Benchmark,
  earlier: Benchmark | undefined,
): Label[] {
  const { store } = context;
  const heads = (earlier?.tasks ?? []).slice(0, 1).map(({ base, date }) => ({ commit: base, date }));
  const { labels, note } = addFingerprints(store, kind, store.screening.labels(name), { tasks, heads });
  store.screening.fillFingerprints(name, labels);
  if (note) context.progress({ type: "note", text: note });
  return labels;
}

function lostTasksNote(earlier: Benchmark, saved: Benchmark): string | undefined {
  const ids = new Set(saved.tasks.map(({ id }) => id));
  const lost = earlier.tasks.filter(({ id }) => !ids.has(id));
  if (earlier.sample || lost.length === 0) return undefined;
  return `"${saved.name}" no longer holds ${count(lost.length, "task")} that it had. Their proofs and attempts are kept: the earlier command brings them back, and --name keeps both.`;
}

function earlierRunsNote({ store }: Context, earlier: Benchmark, saved: Benchmark): string | undefined {
  const kept = new Set(saved.tasks.map((task) => hashOfTask(task)));
  const replaced = earlier.tasks.map((task) => hashOfTask(task)).filter((hash) => !kept.has(hash));
  const attempted = store.countAttemptedTasks(saved.name, replaced);
  if (attempted === 0) return undefined;
  const command = `repotrial report ${shellWord(`${saved.name}@${earlier.version}`)}`;
  return `The earlier runs on ${count(attempted, "task")} stay with version ${earlier.version}, since version ${saved.version} has changed or dropped those tasks. See them with \`${command}\`. Running an agent again reuses its attempts wherever the brief, the commit and the environment are the same.`;
}

function lapsedLabelsNote(kind: Kind, labels: Label[], earlier: Benchmark, saved: Benchmark): string | undefined {
  if (earlier.kind !== kind.name) return undefined;
  const ids = new Set(saved.tasks.map(({ id }) => id));
  const earlierTaskOf = labelMatcher(kind, earlier.tasks);
  const taskOf = labelMatcher(kind, saved.tasks);
  const lapsed = labels.flatMap((label) => {
    const id = earlierTaskOf(label)?.id;
    return id !== undefined && ids.has(id) && !taskOf(label) ? id : [];
  });
  if (lapsed.length === 0) return undefined;
  return `The brief or the reference of ${listSome([...new Set(lapsed)])} has changed, which leaves ${count(lapsed.length, "label")} with version ${earlier.version}.`;
}
