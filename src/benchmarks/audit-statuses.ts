import { hashData } from "../common/hash.ts";
import type { Context } from "../context/context.ts";
import { withoutBrief } from "../domain/audit.ts";
import { type AuditStatus, auditStatusOf } from "../domain/audit-status.ts";
import { type Benchmark, isImportedSet } from "../domain/benchmark.ts";
import { topicOf, votesOn } from "../domain/label.ts";
import { named } from "../domain/named.ts";
import { hashOfTask, type Task } from "../domain/task.ts";
import { checksFor } from "../pipeline/audit/plan.ts";
import { type Labelled, labelsOn } from "./curation/match-labels.ts";
import { withLinkedStatuses } from "./linked-statuses.ts";

/** What audits and people have made of each of the benchmark's tasks. */
export function auditStatusesOf(
  context: Context,
  benchmark: Labelled & Pick<Benchmark, "variant" | "origins">,
): Map<Task, AuditStatus> {
  const { store, parts } = context;
  const { tasks } = benchmark;
  const kind = named(parts.kinds, benchmark.kind, "kind");
  const isImported = isImportedSet(benchmark);
  const hashes = store.screening.hasAudits()
    ? tasks.map((task) => [hashOfTask(task), hashData(withoutBrief(task))])
    : [];
  const audits = store.screening.audits(hashes.flat());
  const votes = votesOn(labelsOn(context, benchmark));
  const statuses = new Map(
    tasks.map((task, index) => {
      const results = (hashes[index] ?? []).flatMap((hash) => audits.get(hash) ?? []);
      const checks = checksFor(kind.checks ?? [], task).filter(({ readsFailures }) => !readsFailures);
      const taskVotes = votes.get(topicOf({ taskHash: hashOfTask(task), sort: "task", subject: "" }));
      const status = auditStatusOf(task, results, taskVotes, {
        checks: checks.flatMap(({ name, needs }) => (needs === "model" ? [] : name)),
        modelChecks: checks.flatMap(({ name, needs }) => (needs === "model" ? name : [])),
        harmlessFlags: kind.harmlessFlags ?? [],
        whyUnconfirmed: kind.whyUnconfirmed?.(task),
        isImported,
      });
      return [task, status];
    }),
  );
  return withLinkedStatuses(statuses);
}
