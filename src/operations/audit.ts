import { auditStatusesOf } from "../benchmarks/audit-statuses.ts";
import { chooseTasks, type TaskChoice } from "../benchmarks/choose-tasks.ts";
import { saveBenchmark } from "../benchmarks/save-benchmark.ts";
import { currentRuns } from "../benchmarks/stored-runs.ts";
import { listTasks, type TaskList } from "../benchmarks/task-list.ts";
import { openLedger, type Spending, spendingOf } from "../context/budget.ts";
import type { Context } from "../context/context.ts";
import { refusalToRun } from "../context/foreign-code.ts";
import { resolveModel } from "../context/models.ts";
import { openPipeline } from "../context/open-pipeline.ts";
import { protocolOf } from "../context/protocol.ts";
import { restoreCommits } from "../context/restore-commits.ts";
import { sandboxConfigOf } from "../context/sandbox-config.ts";
import type { Benchmark, Origin } from "../domain/benchmark.ts";
import { UserError } from "../domain/errors.ts";
import type { ModelSpec } from "../domain/model.ts";
import { named } from "../domain/named.ts";
import { commitsOf, type Task } from "../domain/task.ts";
import { sumCalls } from "../domain/usage.ts";
import type { AuditCheck } from "../kinds/audit.ts";
import type { Kind } from "../kinds/kind.ts";
import { Auditor, checksFor, turnsOf } from "../pipeline/audit/audit-tasks.ts";
import { FreshAudit } from "../pipeline/audit/fresh-audit.ts";
import type { Alike } from "../report/alike.ts";
import { reportOn } from "../reporting/make-report.ts";
import { Clones } from "../repository/clones.ts";
import { headOf, locate } from "../repository/locate.ts";
import { checkPaid } from "../submissions/agents/admit-agents.ts";
import { costOfCalls } from "../submissions/agents/estimate-cost.ts";

export interface AuditOptions extends TaskChoice {
  /** Also ask this model of each fix task, and have it rewrite the briefs that are thin, leaky or unclear. */
  model?: string | undefined;
  /** False leaves the briefs as they are. */
  repair?: boolean | undefined;
  /** Leave out the checks that run tests. */
  quick?: boolean | undefined;
  budget?: number | undefined;
  /** Only say what the model would cost. */
  dryRun?: boolean | undefined;
  /** Check again what has a stored result. It goes on with an unfinished `fresh` call. */
  fresh?: boolean | undefined;
  /** Where there is no sandbox, also install a repository that came from a URL or an import. */
  unsandboxed?: boolean | undefined;
  jobs?: number | undefined;
}

export interface Audited extends TaskList {
  /** The tasks whose briefs were rewritten just now, which made a new version of the benchmark. */
  rewritten: string[];
  /** The tasks that tell no two of the agents apart. */
  alike: Alike;
  spending?: Spending;
  /** From a dry run: the most that the model would take. */
  plan?: { checks: number; calls: number; cost: number | null };
}

export async function audit(context: Context, name: string, options: AuditOptions): Promise<Audited> {
  const benchmark = context.benchmark(name);
  const kind = named(context.parts.kinds, benchmark.kind, "kind");
  const tasks = (await chooseTasks(context, [benchmark], options)).flatMap((chosen) => chosen.tasks);
  const method = await protocolOf(context, {});
  const ledger = openLedger(options.budget);
  const model = options.model === undefined ? undefined : await resolveModel(context, options.model);
  const checks = chooseChecks(kind, model, options);
  const repair = model && options.repair !== false ? kind.repair : undefined;
  const ids = new Set(tasks.map(({ id }) => id));
  const { alike } = await reportOn(context, { benchmark, tasks }, currentRuns(context, benchmark), {});
  const listed = (version: Benchmark) => ({
    ...listTasks(
      context,
      version,
      version.tasks.filter(({ id }) => ids.has(id)),
    ),
    alike,
  });

  if (options.dryRun) {
    const turns = tasks.flatMap((task) => checksFor(checks, task).map((check) => check.callsFor?.(task)));
    const calls = [...turns, ...tasks.map((task) => repair?.callsFor(task))].flatMap((one) => one ?? []);
    const cost = model ? await costOfCalls(context, model, calls) : 0;
    return { ...listed(benchmark), rewritten: [], plan: { checks: turns.length, calls: sumCalls(calls), cost } };
  }
  if (repair && context.store.latestVersion(benchmark.name) !== benchmark.version)
    throw new UserError(
      "old-version",
      `"${name}" is not the latest version, so it cannot be edited.`,
      "Add --no-repair.",
    );
  await checkPaid(context, { model }, ledger.isLimited);

  const clones = new Clones(context.cache, context.progress);
  const wantsImages = benchmark.variant !== undefined && checks.some(({ needs }) => needs === "tests");
  const sandboxConfig = await sandboxConfigOf(context, benchmark.origins, wantsImages);
  const installs = checks.some(({ needs }) => needs === "tests" || needs === "model");
  const refusal = refusalToRun(sandboxConfig, kind, { origins: benchmark.origins, tasks });
  if (refusal && installs && !options.unsandboxed) throw refusal;
  await using pipeline = openPipeline(context, { clones, origins: benchmark.origins }, sandboxConfig, {
    purpose: { benchmark: benchmark.name, part: "tasks" },
    jobs: options.jobs,
    ledger,
  });
  const reached = new Map<string, Reached>();
  for (const origin of benchmark.origins) {
    const own = tasks.filter((task) => task.repository === origin.id);
    reached.set(origin.id, await reach(context, clones, origin, own, checks));
  }
  const reachedFor = (task: Task) => reached.get(task.repository) as Reached;
  const fresh = options.fresh ? new FreshAudit(context.store, benchmark, turnsOf(checks, tasks)) : undefined;
  fresh?.begin(context.progress);
  const auditor = new Auditor(pipeline, {
    kind,
    checks,
    fresh,
    requestFor: (task) => ({ method, model, tip: reachedFor(task).tip }),
    obstacleTo({ needs }, task) {
      const { tip, missing, failure } = reachedFor(task);
      if (needs === "history") return tip ? undefined : failure;
      const isGone = needs && needs !== "model" && commitsOf(task).some((commit) => missing.has(commit));
      return isGone ? (failure ?? `The repository no longer has the commit ${task.base}.`) : undefined;
    },
  });
  await auditor.check(tasks, "Auditing");

  const standings = auditStatusesOf(context, benchmark);
  const faulty = tasks.flatMap((task) => {
    const { evidence = [], decision } = standings.get(task) ?? {};
    const flags = evidence.filter((flag) => repair?.cures.includes(flag.name));
    // What was edited once is left alone, so that audit after audit does not rewrite it, and so is what people have judged.
    const isOpen = !task.original && !decision && !reachedFor(task).missing.has(task.base);
    return flags.length > 0 && isOpen ? { task, flags } : [];
  });
  const edits = model && faulty.length > 0 ? await auditor.rewrite(faulty, model) : [];
  context.store.screening.addLabels(benchmark.name, edits);
  const latest = edits.length > 0 ? saveBenchmark(context, benchmark) : benchmark;
  const rewritten = latest.tasks.filter(({ id }) => edits.some(({ task }) => task === id));
  if (rewritten.length > 0) await auditor.check(rewritten, "Auditing the new briefs");
  if (!auditor.isRewritingUnfinished) fresh?.finish(context.progress);
  return {
    ...listed(latest),
    rewritten: rewritten.map(({ id }) => id),
    ...(model && { spending: await spendingOf(context, model, ledger, auditor.isSpent) }),
  };
}

function chooseChecks(
  { name, checks = [] }: Kind,
  model: ModelSpec | undefined,
  { quick }: AuditOptions,
): AuditCheck[] {
  if (checks.length === 0)
    throw new UserError("wrong-kind", `No check is known for ${name} tasks.`, "Give the kind `checks`.");
  if (model && !checks.some(({ needs }) => needs === "model"))
    throw new UserError("unused-model", `No check of ${name} tasks asks a model.`, "Leave out --model.");
  return checks.filter(({ needs }) => (needs === "model" ? model : needs !== "tests" || !quick));
}

interface Reached {
  missing: Set<string>;
  tip?: string;
  failure?: string;
}

/** Gets what the checks need of a repository. Those that can do without it still run if it cannot be had. */
async function reach(
  context: Context,
  clones: Clones,
  origin: Origin,
  tasks: Task[],
  checks: AuditCheck[],
): Promise<Reached> {
  const needs = new Set(tasks.flatMap((task) => checksFor(checks, task).map((check) => check.needs)));
  const found: Omit<Reached, "missing"> = {};
  const clone = await clones.open(origin);
  try {
    if (needs.has("repository") || needs.has("tests")) await restoreCommits(context, clones, origin, tasks);
    if (needs.has("history")) {
      const located = await locate(origin.location, context.cache);
      const tip = await headOf(located);
      await clones.obtain({ ...origin, location: located.repository.gitDir }, [tip]);
      found.tip = tip;
    }
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    found.failure = error.message;
    context.progress({ type: "note", text: `${error.message} Going on without the checks that need it.` });
  }
  return { ...found, missing: new Set(await clone.lacking(tasks.flatMap(commitsOf))) };
}
