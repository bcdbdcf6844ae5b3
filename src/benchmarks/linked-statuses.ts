import { groupBy } from "../common/grouping.ts";
import { type AuditStatus, REJECTED } from "../domain/audit-status.ts";
import type { Task } from "../domain/task.ts";

const WITH_ANOTHER = "partner-left-out";

/**
 * Leaves out the other member of a pair with a task that is left out, and then each task that is only there to balance
 * one of those. A joined task is rejected with any of its parts. A person who accepts a joined task, or one that only
 * balances another, keeps it in.
 */
export function withLinkedStatuses(statuses: Map<Task, AuditStatus>): Map<Task, AuditStatus> {
  const linked = new Map(statuses);
  const isLeftOut = (task: Task) => (linked.get(task) as AuditStatus).leftOut.length > 0;
  const follow = (task: Task, others: Task[]) => {
    const other = others.find(isLeftOut);
    if (!other || isLeftOut(task)) return;
    const status = linked.get(task) as AuditStatus;
    const flag = { name: WITH_ANOTHER, evidence: `It goes with ${other.id}, which is left out.`, model: null };
    const flaws = [...status.flaws, WITH_ANOTHER];
    linked.set(task, { ...status, flaws, leftOut: [WITH_ANOTHER], evidence: [...status.evidence, flag] });
  };
  const tasks = [...statuses.keys()];
  const byPair = groupBy(tasks, ({ pair }) => pair);
  const byChange = groupBy(tasks, ({ change }) => change);
  for (const task of tasks) if (task.pair) follow(task, byPair.get(task.pair) ?? []);
  for (const [task, { decision }] of statuses)
    if (task.partnerOf && decision !== "accept") follow(task, byChange.get(task.partnerOf) ?? []);
  for (const [task, status] of statuses) {
    const parts = (task.parts ?? []).flatMap((change) => byChange.get(change) ?? []);
    const rejected = parts.find((part) => !part.parts && statuses.get(part)?.decision === "reject");
    if (rejected && status.decision !== "accept") linked.set(task, rejectedWith(rejected, status));
  }
  return linked;
}

function rejectedWith(part: Task, status: AuditStatus): AuditStatus {
  const flag = { name: REJECTED, evidence: `It holds ${part.id}, which was rejected.`, model: null };
  return { ...status, verified: false, flaws: [REJECTED], leftOut: [REJECTED], evidence: [...status.evidence, flag] };
}
