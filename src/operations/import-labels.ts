import { addFingerprints } from "../benchmarks/curation/add-fingerprints.ts";
import { editConflicts } from "../benchmarks/curation/edit-conflicts.ts";
import { CheckedLabel } from "../benchmarks/curation/label-schema.ts";
import { latestVersionOf } from "../benchmarks/curation/latest-version.ts";
import { labelHistory, labelMatcher } from "../benchmarks/curation/match-labels.ts";
import { standingLabels, withoutUndone } from "../benchmarks/curation/undone-labels.ts";
import { saveBenchmark } from "../benchmarks/save-benchmark.ts";
import { isoDate } from "../common/dates.ts";
import type { Context } from "../context/context.ts";
import type { Benchmark } from "../domain/benchmark.ts";
import { UserError } from "../domain/errors.ts";
import { idOfLabel, type Label } from "../domain/label.ts";
import type { Merged } from "../domain/merged-labels.ts";
import { named } from "../domain/named.ts";
import { checkRow, readRows } from "../formats/json-rows.ts";
import { Clones } from "../repository/clones.ts";
import { tryGit } from "../repository/git.ts";

/** How many commits back to look for the one at which a label without a fingerprint was made. */
const MOST_COMMITS = 500;

const BAD_FILE = { code: "bad-labels", next: "Give a file that `repotrial export BENCHMARK --format labels` wrote." };

/** Adds the labels of a file to the stored ones. If any row is broken, none is added. */
export async function importLabels(context: Context, name: string, file: string): Promise<Merged> {
  const benchmark = latestVersionOf(context, name);
  const labels: Label[] = [];
  for await (const row of readRows(file, BAD_FILE)) labels.push(checkRow(CheckedLabel, row, file, BAD_FILE));
  if (labels.length === 0) throw new UserError(BAD_FILE.code, `${file} holds no labels.`, BAD_FILE.next);
  const kind = named(context.parts.kinds, benchmark.kind, "kind");
  labels.sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
  const needsHeads = kind.asBuiltElsewhere && labels.some(({ fingerprint }) => !fingerprint);
  const heads = needsHeads ? await recentCommits(context, benchmark) : [];
  const { labels: completed, note } = addFingerprints(context.store, kind, labels, { tasks: benchmark.tasks, heads });
  const ids = new Set(benchmark.tasks.map(({ id }) => id));
  if (!labels.some(({ task }) => ids.has(task)) && !completed.some(labelMatcher(kind, benchmark.tasks)))
    throw new UserError(
      BAD_FILE.code,
      `No label in ${file} is about a task of "${benchmark.name}".`,
      "Name the benchmark that they were made on.",
    );

  const { screening } = context.store;
  const ours = new Set(screening.labels(benchmark.name).map(idOfLabel));
  const theirs = new Set(labels.map(idOfLabel));
  screening.addLabels(benchmark.name, labels);
  screening.fillFingerprints(benchmark.name, completed);
  if (note) context.progress({ type: "note", text: note });
  const saved = saveBenchmark(context, latestVersionOf(context, benchmark.name));
  const taskOf = labelMatcher(kind, saved.tasks);
  const added = [...theirs].filter((id) => !ours.has(id)).length;
  return {
    benchmark: saved.name,
    added,
    known: labels.length - added,
    unmatched: standingLabels(completed).filter((label) => !taskOf(label)).length,
    conflicts: added > 0 ? editConflicts(withoutUndone(labelHistory(context, saved)), [ours, theirs]) : [],
  };
}

/** The commits that lead to the benchmark's own, newest first. There are none if the cache lacks the repository. */
async function recentCommits({ cache }: Context, { origins: [origin], tasks: [task] }: Benchmark) {
  if (!origin || !task) return [];
  const { options } = await new Clones(cache).open(origin);
  const log = await tryGit(["log", `--max-count=${MOST_COMMITS}`, "--format=%H %ct", task.base, "--"], options);
  const lines = [...`${log.stdout}`.matchAll(/^(\w+) (\d+)$/gm)];
  return lines.map(([, commit = "", seconds]) => ({ commit, date: isoDate(1000 * Number(seconds)) }));
}
