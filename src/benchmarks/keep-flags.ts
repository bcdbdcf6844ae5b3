import type { Context } from "../context/context.ts";
import { DECAYED, type Flag } from "../domain/audit.ts";
import { asProved } from "../domain/repair.ts";
import { hashOfTask, type Task } from "../domain/task.ts";
import type { AuditCheck } from "../kinds/auditing.ts";
import type { Kind } from "../kinds/kind.ts";
import { among, isInBuild, planChecks } from "../pipeline/audit/plan.ts";
import { fingerprintOf } from "./curation/fingerprint.ts";

/**
 * Results of checks are stored under a task's hash, which a rebuild or a repair can change and leave a flaw as it was.
 * This gives `tasks` those flags of their earlier selves that the next check may not raise again.
 */
export function keepFlags({ store }: Context, kind: Kind, earlier: Task[], tasks: Task[]): void {
  const earlierById = new Map(earlier.map((task) => [task.id, task]));
  const resultOf = (name: string, task: Task) => {
    const [planned] = planChecks(kind, { checks: [name], failures: new Map([[hashOfTask(task), []]]) }, [task]);
    if (!planned) return undefined;
    const { taskHash } = planned;
    const results = store.screening.audits([taskHash]).get(taskHash) ?? [];
    return { taskHash, audit: results.find(({ check, error }) => check === name && error === undefined) };
  };

  for (const task of tasks) {
    const before = earlierById.get(task.id);
    if (!before || hashOfTask(before) === hashOfTask(task)) continue;
    for (const check of kind.checks ?? []) {
      if (check.needs !== "model" && isInBuild(check)) continue;
      const current = resultOf(check.name, task);
      if (!current || current.audit) continue;
      const raised = resultOf(check.name, before)?.audit?.flags ?? [];
      const flags = raised.filter((flag) => stillHolds(kind, check, flag, before, task));
      if (flags.length > 0) store.screening.saveAudit(current.taskHash, check.name, { flags });
    }
  }
}

/**
 * A model's flag holds for the same change and brief. One that tells how the tests ran holds for the same proof. Any
 * other holds for the same change, until an audit makes its check again.
 */
function stillHolds(kind: Kind, check: AuditCheck, { name }: Flag, before: Task, task: Task): boolean {
  const newRepairs = repairsOf(task).filter((repair) => !repairsOf(before).includes(repair));
  if (among(kind.repairs, newRepairs).some(({ fixes }) => fixes.includes(name))) return false;
  if (check.needs === "model")
    return before.brief.prompt === task.brief.prompt && fingerprintOf(kind, before) === fingerprintOf(kind, task);
  if (name === DECAYED || check.lasting?.includes(name))
    return hashOfTask(asProved(before)) === hashOfTask(asProved(task));
  return fingerprintOf(kind, before) === fingerprintOf(kind, { ...asProved(task), brief: asProved(before).brief });
}

function repairsOf({ repaired }: Task): string[] {
  return repaired?.by.map(({ name }) => name) ?? [];
}
