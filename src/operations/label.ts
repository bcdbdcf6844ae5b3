import { isNamed, unknownTasks } from "../benchmarks/choose-tasks.ts";
import { addFingerprints } from "../benchmarks/curation/add-fingerprints.ts";
import { contentFields } from "../benchmarks/curation/fingerprint.ts";
import { CheckedLabel } from "../benchmarks/curation/label-schema.ts";
import { labelMatcher } from "../benchmarks/curation/match-labels.ts";
import { saveBenchmark } from "../benchmarks/save-benchmark.ts";
import { isoDate } from "../common/dates.ts";
import { count } from "../common/words.ts";
import type { Context } from "../context/context.ts";
import type { Benchmark } from "../domain/benchmark.ts";
import { withBrief } from "../domain/edited-brief.ts";
import { UserError } from "../domain/errors.ts";
import type { Label } from "../domain/label.ts";
import { named } from "../domain/named.ts";
import { hashOfTask, type Task } from "../domain/task.ts";
import { checkRow, readRows } from "../formats/json-rows.ts";
import type { Kind } from "../kinds/kind.ts";
import { Clones } from "../repository/clones.ts";
import { tryGit } from "../repository/git.ts";

export type NewLabel = Pick<Label, "task" | "sort" | "value" | "person"> & Partial<Pick<Label, "subject" | "reason">>;

/**
 * Records what a person says. An edit makes a new version of the benchmark, in which that person has accepted the task.
 * A brief that is saved unchanged is only accepted.
 */
export function addLabel(context: Context, name: string, input: NewLabel): Label {
  const benchmark = latestVersionOf(context, name);
  const kind = named(context.parts.kinds, benchmark.kind, "kind");
  const [task, secondMatch] = benchmark.tasks.filter((candidate) => isNamed(String(input.task), candidate));
  if (!task || (secondMatch && task.id !== input.task)) throw unknownTasks(benchmark, [String(input.task)]);
  const { sort, value, person, subject = "", reason = "" } = input;
  const at = new Date().toISOString();
  const parsed = CheckedLabel.safeParse({
    task: task.id,
    taskHash: hashOfTask(task),
    ...contentFields(kind, task),
    sort,
    subject: subject.trim(),
    value,
    person,
    reason,
    at,
  });
  if (!parsed.success) {
    const [issue] = parsed.error.issues;
    throw new UserError(
      "bad-label",
      `The label's ${issue?.path.join(".")}: ${issue?.message}.`,
      "docs/curation.md describes labels.",
    );
  }
  const label = parsed.data;
  if (sort === "edit" && task.proposal)
    throw new UserError(
      "bad-label",
      "This task's brief is made from its change, which agents also see.",
      "Reject the task instead.",
    );
  if (sort === "finding") checkFinding(kind, task, label.subject);
  const { screening } = context.store;
  if (sort !== "edit") {
    screening.addLabels(benchmark.name, [label]);
    return label;
  }
  const accept: Label = { ...label, sort: "task", value: "accept" };
  if (isSameText(label.value, task.brief.prompt)) {
    screening.addLabels(benchmark.name, [accept]);
    return accept;
  }
  const edited = withBrief(task, label);
  const acceptEdited = { ...accept, taskHash: hashOfTask(edited), ...contentFields(kind, edited) };
  screening.addLabels(benchmark.name, [label, acceptEdited]);
  saveBenchmark(context, benchmark);
  return label;
}

function checkFinding({ name, rulings }: Kind, task: Task, finding: string): void {
  const flaw = rulings?.findings ? rulings.findings.flawOf(task, finding) : `a ${name} task has no findings`;
  if (flaw)
    throw new UserError("bad-label", `The finding cannot join the key: ${flaw}.`, "docs/curation.md describes labels.");
}

/** A browser's text field changes the line endings of what it is given. */
function isSameText(first: string, second: string): boolean {
  const plain = (text: string) => text.replace(/\r\n?/g, "\n").trim();
  return plain(first) === plain(second);
}

export interface Merged {
  benchmark: string;
  added: number;
  known: number;
  /**
   * Labels on a task that the benchmark lacks, or has with other content. They are kept, and count once it has the
   * task.
   */
  unmatched: number;
}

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
  const before = screening.labels(benchmark.name).length;
  screening.addLabels(benchmark.name, labels);
  screening.fillFingerprints(benchmark.name, completed);
  if (note) context.progress({ type: "note", text: note });
  const all = screening.labels(benchmark.name);
  const saved = saveBenchmark(context, benchmark);
  const taskOf = labelMatcher(kind, saved.tasks);
  const unmatched = completed.filter((label) => !taskOf(label)).length;
  if (unmatched > 0)
    context.progress({
      type: "note",
      text: `${count(unmatched, "label")} will count only when "${saved.name}" has tasks with the brief and the reference that they were made on.`,
    });
  return { benchmark: saved.name, added: all.length - before, known: labels.length - (all.length - before), unmatched };
}

/** The commits that lead to the benchmark's own, newest first. There are none if the cache lacks the repository. */
async function recentCommits({ cache }: Context, { origins: [origin], tasks: [task] }: Benchmark) {
  if (!origin || !task) return [];
  const { options } = await new Clones(cache).open(origin);
  const log = await tryGit(["log", `--max-count=${MOST_COMMITS}`, "--format=%H %ct", task.base, "--"], options);
  const lines = [...`${log.stdout}`.matchAll(/^(\w+) (\d+)$/gm)];
  return lines.map(([, commit = "", seconds]) => ({ commit, date: isoDate(1000 * Number(seconds)) }));
}

function latestVersionOf(context: Context, name: string): Benchmark {
  const benchmark = context.benchmark(name);
  if (context.store.latestVersion(benchmark.name) === benchmark.version) return benchmark;
  throw new UserError(
    "old-version",
    `"${name}" is not the latest version, so it takes no labels.`,
    `Name "${benchmark.name}".`,
  );
}
