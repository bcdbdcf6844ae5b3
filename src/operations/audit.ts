import { auditStatusesOf } from "../benchmarks/audit-statuses.ts";
import { chooseTasks, type TaskChoice } from "../benchmarks/choose-tasks.ts";
import { keepFlags } from "../benchmarks/keep-flags.ts";
import { saveBenchmark } from "../benchmarks/save-benchmark.ts";
import { currentRuns } from "../benchmarks/stored-runs.ts";
import { blindFailures, findSuspects, markSuspects } from "../benchmarks/suspects.ts";
import { listTasks, type TaskList } from "../benchmarks/task-list.ts";
import { openLedger, type Spending, spendingOf } from "../context/budget.ts";
import type { Context } from "../context/context.ts";
import { costOfCalls } from "../context/cost-of-calls.ts";
import { refusalToRun } from "../context/foreign-code.ts";
import { resolveModel } from "../context/models.ts";
import { openPipeline } from "../context/open-pipeline.ts";
import { protocolOf } from "../context/protocol.ts";
import { mayUseImages, type SandboxConfig, sandboxConfigOf } from "../context/sandbox-config.ts";
import { type Benchmark, isImportedSet } from "../domain/benchmark.ts";
import { UserError } from "../domain/errors.ts";
import { named } from "../domain/named.ts";
import { sumCalls } from "../domain/usage.ts";
import type { Kind } from "../kinds/kind.ts";
import { executeAudit } from "../pipeline/audit/execute.ts";
import { FreshAudit } from "../pipeline/audit/fresh-audit.ts";
import { type AuditPlan, planAudit } from "../pipeline/audit/plan.ts";
import type { UnanimousTasks } from "../report/unanimous-tasks.ts";
import { evidenceOf } from "../reporting/evidence.ts";
import { reportOn } from "../reporting/make-report.ts";
import { Clones } from "../repository/clones.ts";
import { fetchForAudit } from "../sources/fetch-for-audit.ts";
import { checkPaid } from "../submissions/agents/admit-agents.ts";

export interface AuditOptions extends TaskChoice {
  /** Also make the checks that ask a model, and repair the tasks that the checks find fault with. */
  model?: string | undefined;
  /** False leaves the tasks as they are. */
  repair?: boolean | undefined;
  /** Leave out the checks that run tests. */
  quick?: boolean | undefined;
  budget?: number | undefined;
  /** Only say what the model would cost. */
  dryRun?: boolean | undefined;
  /** Also make the checks that have a stored result. An unfinished `fresh` call is continued. */
  fresh?: boolean | undefined;
  /** Where there is no sandbox, also install a repository that came from a URL or an import. */
  unsandboxed?: boolean | undefined;
  jobs?: number | undefined;
}

export interface Audited extends TaskList {
  /** The tasks that were repaired just now, which made a new version of the benchmark. */
  rewritten: string[];
  /** The tasks on which all agents did the same. */
  alike: UnanimousTasks;
  spending?: Spending;
  /** From a dry run: the most that the model would take. */
  plan?: { checks: number; calls: number; cost: number | null };
}

export async function audit(context: Context, name: string, options: AuditOptions): Promise<Audited> {
  const { quick = false, jobs } = options;
  const benchmark = context.benchmark(name);
  const { origins } = benchmark;
  // Scores on a repaired public set could not be compared with the published ones.
  const repair = options.repair !== false && !isImportedSet(benchmark);
  const kind = named(context.parts.kinds, benchmark.kind, "kind");
  const suspects = findSuspects(context, benchmark);
  if (!options.dryRun) markSuspects(context, benchmark, suspects);
  const tasks = (await chooseTasks(context, [benchmark], { ...options, withFlawed: true, withOverlap: true })).flatMap(
    (chosen) => chosen.tasks,
  );
  const method = await protocolOf(context, {});
  const ledger = openLedger(options.budget);
  const model = options.model === undefined ? undefined : await resolveModel(context, options.model);

  const failures = model ? await blindFailures(context, benchmark, suspects) : new Map();
  const plan = planAudit(kind, tasks, { hasModel: model !== undefined, quick, repair, failures });
  const evidence = evidenceOf(context, { benchmark, tasks }, currentRuns(context, benchmark), undefined);
  const { alike } = await reportOn(context, benchmark, evidence, {});
  if (options.dryRun) {
    const cost = model ? await costOfCalls(context, model, plan.calls) : 0;
    const summary = { checks: plan.checks.length, calls: sumCalls(plan.calls), cost };
    return { ...listPlannedTasks(context, benchmark, plan), alike, rewritten: [], plan: summary };
  }

  if (plan.screen.repairs.length > 0 && context.store.latestVersion(benchmark.name) !== benchmark.version) {
    const message = `"${name}" is not the latest version, so it cannot be edited.`;
    throw new UserError("old-version", message, "Add --no-repair.");
  }
  await checkPaid(context, { model }, ledger.isLimited);
  const sandboxConfig = await sandboxFor(context, kind, benchmark, plan, options);
  const clones = new Clones(context.cache, context.progress);
  const purpose = { benchmark: benchmark.name, part: "tasks" } as const;
  await using pipeline = openPipeline(context, { clones, origins }, sandboxConfig, { purpose, jobs, ledger });
  const repositoryOf = await fetchForAudit(context, clones, origins, plan);
  const fresh = options.fresh ? new FreshAudit(context.store, benchmark, plan.checks) : undefined;

  let latest = benchmark;
  const outcome = await executeAudit({ pipeline, kind, method, model, repositoryOf, fresh }, plan, {
    statuses: () => auditStatusesOf(context, benchmark),
    save(repaired) {
      keepFlags(context, kind, benchmark.tasks, repaired);
      const byId = new Map(repaired.map((task) => [task.id, task]));
      latest = saveBenchmark(context, {
        ...benchmark,
        tasks: benchmark.tasks.map((task) => byId.get(task.id) ?? task),
      });
    },
  });
  const rewritten = outcome.repaired.map(({ id }) => id);
  const audited: Audited = { ...listPlannedTasks(context, latest, plan), alike, rewritten };
  if (model) audited.spending = await spendingOf(context, model, ledger, outcome.isBudgetSpent);
  return audited;
}

/** Refuses a plan that would install a foreign repository without a sandbox, unless the user allows that. */
async function sandboxFor(
  context: Context,
  kind: Kind,
  { origins }: Benchmark,
  { tasks, checks, screen }: AuditPlan,
  { unsandboxed }: AuditOptions,
): Promise<SandboxConfig> {
  const runsTests = checks.some(({ needs }) => needs === "tests");
  const asksModel = screen.repairs.length > 0 || checks.some(({ needs }) => needs === "model");
  const sandboxConfig = await sandboxConfigOf(context, origins, runsTests && mayUseImages(kind, tasks));
  const refusal = refusalToRun(sandboxConfig, kind, { origins, tasks });
  if (refusal && (runsTests || asksModel) && !unsandboxed) throw refusal;
  return sandboxConfig;
}

function listPlannedTasks(context: Context, version: Benchmark, plan: AuditPlan): TaskList {
  const ids = new Set(plan.tasks.map(({ id }) => id));
  const tasks = version.tasks.filter(({ id }) => ids.has(id));
  return listTasks(context, version, tasks);
}
