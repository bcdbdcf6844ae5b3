import type { Context } from "../context/context.ts";
import { restoreCommits } from "../context/restore-commits.ts";
import type { Origin } from "../domain/benchmark.ts";
import { UserError } from "../domain/errors.ts";
import { commitsOf, type Task } from "../domain/task.ts";
import type { FetchedRepository } from "../pipeline/audit/audit-context.ts";
import type { AuditPlan } from "../pipeline/audit/plan.ts";
import type { Clones } from "../repository/clones.ts";
import { headOf, locate } from "../repository/locate.ts";

/** Fetches what the plan's checks need. A failure is only noted, because other checks can do without. */
export async function fetchForAudit(
  context: Context,
  clones: Clones,
  origins: Origin[],
  plan: AuditPlan,
): Promise<(task: Task) => FetchedRepository> {
  const fetched = new Map<string, FetchedRepository>();
  for (const origin of origins) fetched.set(origin.id, await fetchRepository(context, clones, origin, plan));
  return (task) => fetched.get(task.repository) as FetchedRepository;
}

async function fetchRepository(
  context: Context,
  clones: Clones,
  origin: Origin,
  plan: AuditPlan,
): Promise<FetchedRepository> {
  const tasks = plan.tasks.filter((task) => task.repository === origin.id);
  const checks = plan.checks.filter(({ task }) => task.repository === origin.id);
  const needs = new Set(checks.map((check) => check.needs));
  const outcome: Omit<FetchedRepository, "missingCommits"> = {};
  const clone = await clones.open(origin);
  try {
    if (needs.has("repository") || needs.has("tests")) await restoreCommits(context, clones, origin, tasks);
    if (needs.has("history")) {
      const located = await locate(origin.location, context.cache);
      const tip = await headOf(located);
      await clones.obtain({ ...origin, location: located.repository.gitDir }, [tip]);
      outcome.tip = tip;
      outcome.branches = await clones.keepBranches(located, origin);
    }
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    outcome.failure = error.message;
    context.progress({ type: "note", text: `${error.message} Going on without the checks that need it.` });
  }
  const missingCommits = new Set(await clone.missingCommits(tasks.flatMap(commitsOf)));
  return { ...outcome, missingCommits };
}
