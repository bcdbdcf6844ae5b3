import { groupBy } from "../common/grouping.ts";
import { hashData } from "../common/hash.ts";
import { shellWord } from "../common/shell-word.ts";
import { count, listSome } from "../common/words.ts";
import type { Context } from "../context/context.ts";
import { flagged } from "../domain/audit.ts";
import { SUSPECT } from "../domain/audit-status.ts";
import type { Benchmark } from "../domain/benchmark.ts";
import { named } from "../domain/named.ts";
import { isControl } from "../domain/run.ts";
import { hashOfTask, type Task } from "../domain/task.ts";
import type { BlindFailure, GradedSubmission, Suspicion } from "../kinds/auditing.ts";
import { blindPresenter } from "./curation/blind-work.ts";
import { storedRuns } from "./stored-runs.ts";

/** The name under which a suspicion is saved among a task's checks. */
const CHECK = "attempts";

/** What the attempts of all agents so far give reason to suspect. It stores nothing. */
export function findSuspects(context: Context, benchmark: Benchmark): Map<Task, Suspicion> {
  const kind = named(context.parts.kinds, benchmark.kind, "kind");
  const suspects = new Map<Task, Suspicion>();
  if (!kind.suspicionOf) return suspects;
  const runs = context.store.runs(benchmark.name).filter(({ run }) => !isControl(run.spec.scaffold));
  const attempts = groupBy(
    runs.flatMap(({ id }) => context.store.attempts(id)),
    ({ taskHash }) => taskHash,
  );
  for (const task of benchmark.tasks) {
    // Equal submissions are one piece of evidence, and the order of their hashes says nothing of their agents.
    const distinct = new Map<string, GradedSubmission>();
    for (const { work, grades } of attempts.get(hashOfTask(task)) ?? []) {
      const [grade] = grades;
      if (work && grade) distinct.set(hashData(work.submission), { submission: work.submission, grade });
    }
    if (distinct.size === 0) continue;
    const graded = [...distinct].sort(([a], [b]) => a.localeCompare(b)).map(([, attempt]) => attempt);
    const suspicion = kind.suspicionOf({ ...task, key: kind.schemas.key.parse(task.key) }, graded);
    if (suspicion) suspects.set(task, suspicion);
  }
  return suspects;
}

/** Flags the suspect tasks, clears the flag of the others, and tells the user of the new ones. */
export function markSuspects(
  context: Context,
  benchmark: Benchmark,
  suspects = findSuspects(context, benchmark),
): void {
  const { screening } = context.store;
  const audits = screening.audits(benchmark.tasks.map((task) => hashOfTask(task)));
  const added: string[] = [];
  for (const task of benchmark.tasks) {
    const hash = hashOfTask(task);
    const wasSuspect = audits.get(hash)?.some(({ check, flags }) => check === CHECK && flags.length > 0);
    const evidence = suspects.get(task)?.evidence;
    if (evidence || wasSuspect) screening.saveAudit(hash, CHECK, { flags: flagged(SUSPECT, [evidence]) });
    if (evidence && !wasSuspect) added.push(task.id);
  }
  if (added.length === 0) return;
  const audit = `repotrial audit ${shellWord(benchmark.name)} --tag ${SUSPECT} --quick --model MODEL`;
  const text = `Marked ${count(added.length, "task")} as suspect, since all attempts that nearly pass fail in the same way: ${listSome(added)}. Such a task still counts. \`${audit}\` has a model decide whether the task or the agents are at fault.`;
  context.progress({ type: "note", text });
}

/** The failures on each suspect task, by its hash, without anything that tells whose they are. */
export async function blindFailures(
  context: Context,
  benchmark: Benchmark,
  suspects: Map<Task, Suspicion>,
): Promise<Map<string, BlindFailure[]>> {
  const failures = new Map<string, BlindFailure[]>();
  if (suspects.size === 0) return failures;
  const kind = named(context.parts.kinds, benchmark.kind, "kind");
  const present = blindPresenter(context, kind, storedRuns(context, benchmark));
  for (const [task, { attempts }] of suspects) {
    const own: BlindFailure[] = [];
    for (const { submission, grade } of attempts) {
      const blocks = await present(task, submission);
      own.push({
        submission: blocks.map((block) => ("text" in block ? block.text : "")).join("\n"),
        missed: grade.checks.filter(({ result }) => result === "missed"),
      });
    }
    failures.set(hashOfTask(task), own);
  }
  return failures;
}
