import { hashData } from "../common/hash.ts";
import type { Context } from "../context/context.ts";
import { withoutBrief } from "../domain/audit.ts";
import { type AuditStatus, auditStatusOf } from "../domain/audit-status.ts";
import type { Benchmark } from "../domain/benchmark.ts";
import { topicOf, votesOn } from "../domain/label.ts";
import { named } from "../domain/named.ts";
import { hashOfTask, type Task } from "../domain/task.ts";
import { checksFor } from "../pipeline/audit/plan.ts";
import { labelsOn } from "./curation/match-labels.ts";

/** What audits and people have made of each of the benchmark's tasks. */
export function auditStatusesOf(context: Context, benchmark: Benchmark): Map<Task, AuditStatus> {
  const { store, parts } = context;
  const { kind, tasks } = benchmark;
  // A task can be verified without the checks that ask a model.
  const checks = (named(parts.kinds, kind, "kind").checks ?? []).filter(({ needs }) => needs !== "model");
  const hashes = store.screening.hasAudits()
    ? tasks.map((task) => [hashOfTask(task), hashData(withoutBrief(task))])
    : [];
  const audits = store.screening.audits(hashes.flat());
  const votes = votesOn(labelsOn(context, benchmark));
  return new Map(
    tasks.map((task, index) => {
      const results = (hashes[index] ?? []).flatMap((hash) => audits.get(hash) ?? []);
      const required = checksFor(checks, task).map((check) => check.name);
      const taskVotes = votes.get(topicOf({ taskHash: hashOfTask(task), sort: "task", subject: "" }));
      return [task, auditStatusOf(task, results, required, taskVotes)];
    }),
  );
}
