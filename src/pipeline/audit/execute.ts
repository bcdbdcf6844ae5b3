import type { AuditStatus } from "../../domain/audit-status.ts";
import { modelName } from "../../domain/model.ts";
import { isRepairedByOther } from "../../domain/repair.ts";
import { hashOfTask, type Task } from "../../domain/task.ts";
import { type AuditPlan, among } from "./plan.ts";
import { Screener, type ScreenerSetup } from "./screener.ts";

/** The stored benchmark that is being audited. */
export interface AuditedBenchmark {
  /** What audits and people have made of each task so far. */
  statuses(): Map<Task, AuditStatus>;
  /** Saves a version in which these tasks replace those with their ids. */
  save(repaired: Task[]): void;
}

export interface AuditOutcome {
  /** The tasks that were repaired, as they are now. */
  repaired: Task[];
  isBudgetSpent: boolean;
}

/** Makes the plan's checks, has flawed tasks repaired, and checks those again. `task.ts` follows one check. */
export async function executeAudit(
  setup: ScreenerSetup,
  plan: AuditPlan,
  benchmark: AuditedBenchmark,
): Promise<AuditOutcome> {
  const { pipeline, fresh } = setup;
  const screener = new Screener(setup, plan.screen);

  fresh?.begin(pipeline.progress);
  await screener.check(plan.tasks, "Auditing");

  const statuses = benchmark.statuses();
  const flawed = plan.tasks.filter((task) => mayBeRepaired(setup, plan, task, statuses.get(task) as AuditStatus));
  const outcomes = await screener.repair(flawed);
  const repaired = flawed.flatMap((task) => {
    const outcome = outcomes.get(task);
    const isChanged = outcome?.faults.length === 0 && hashOfTask(outcome.task) !== hashOfTask(task);
    return isChanged ? outcome.task : [];
  });
  if (repaired.length > 0) {
    benchmark.save(repaired);
    await screener.check(repaired, "Auditing the repaired tasks");
  }

  if (!screener.hasRepairsLeft) fresh?.finish(pipeline.progress);
  return { repaired, isBudgetSpent: screener.isBudgetSpent };
}

/** A repaired task loses its runs, so an audit repairs only what it has found fault with. */
function mayBeRepaired(setup: ScreenerSetup, { screen }: AuditPlan, task: Task, status: AuditStatus): boolean {
  const { kind, model } = setup;
  const isJudgedByPerson = Boolean(status.decision || task.original);
  const isCommitMissing = setup.repositoryOf(task).missingCommits.has(task.base);
  if (isJudgedByPerson || isCommitMissing || isRepairedByOther(task, model && modelName(model))) return false;
  // Repairs start again from the proved task, so one that --quick leaves out would be undone.
  const wouldLoseRepair = among(kind.repairs, task.repaired?.by.map(({ name }) => name) ?? []).some(
    ({ name }) => !screen.repairs.includes(name),
  );
  if (wouldLoseRepair) return false;
  return among(kind.repairs, screen.repairs).some(({ fixes }) => status.flags.some((flag) => fixes.includes(flag)));
}
