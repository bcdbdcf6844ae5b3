import { saveBenchmark } from "../benchmarks/save-benchmark.ts";
import { listTasks, type TaskList } from "../benchmarks/task-list.ts";
import { type Spending, spendingOf } from "../context/budget.ts";
import type { Context } from "../context/context.ts";
import { costOfCalls } from "../context/cost-of-calls.ts";
import { refusalToInstall } from "../context/foreign-code.ts";
import { checkToolCallingModel } from "../context/models.ts";
import { openPipeline } from "../context/open-pipeline.ts";
import { noteDifferences } from "../context/protocol.ts";
import { type SandboxConfig, sandboxConfigOf } from "../context/sandbox-config.ts";
import { type Benchmark, benchmarkHash, type Origin } from "../domain/benchmark.ts";
import { modelName } from "../domain/model.ts";
import type { Task } from "../domain/task.ts";
import { sumCalls } from "../domain/usage.ts";
import { callsToScreen, screenOfBuild } from "../pipeline/audit/plan.ts";
import { Screener } from "../pipeline/audit/screener.ts";
import { executeBuild } from "../pipeline/build/execute.ts";
import { type BuildPlan, isDropped, planBuild } from "../pipeline/build/plan.ts";
import { screenTasks } from "../pipeline/build/screen-tasks.ts";
import type { Selection } from "../pipeline/build/select-tasks.ts";
import { stepWorker } from "../pipeline/build/work-steps.ts";
import type { FallbackInput } from "../settings/settings.ts";
import { type BuildOptions, type BuildRequest, readBuildRequest } from "../sources/build-request.ts";
import { earlierWorkOn } from "../sources/earlier-work.ts";
import { HistorySearch } from "../sources/history-search.ts";
import { historyShare } from "../sources/history-share.ts";
import { openSource } from "../sources/open-source.ts";
import { checkPaid } from "../submissions/agents/admit-agents.ts";

export type { BuildOptions };

export interface Built extends TaskList {
  /** Present if a model was named. */
  spending?: Spending;
  /** Settings that the model worked out. A later build needs them among its `fallbacks`: see `saveFallbacks`. */
  repairs?: FallbackInput[];
  /** From a dry run: the candidates to prove, and what a model would take for them if no proof is stored. */
  plan?: { candidates: number; calls: number; cost: number | null };
}

/** Plans and executes a build. While that gives too few tasks, it does so again with older changes. */
export async function build(context: Context, target: string, options: BuildOptions): Promise<Built> {
  const { dryRun = false, retry = false, jobs } = options;
  const request = await readBuildRequest(context, options);
  const { kind, method, model, ledger } = request;
  if (method.retrieval && !dryRun) await checkPaid(context, method.retrieval, ledger.isLimited);
  const opened = await openSource(context, target, request);
  const { clones, origin } = opened;
  const sandboxConfig = await sandboxConfigOf(context, [origin]);
  if (!dryRun) checkMayRunCommands(context, request, origin, sandboxConfig);

  const name = nameToSaveUnder(context, request);
  const purpose = { benchmark: name, part: "tasks" } as const;
  await using pipeline = openPipeline(context, { clones, origins: [origin] }, sandboxConfig, { purpose, jobs, ledger });
  noteDifferences(context, method, kind);
  const search = new HistorySearch(context, request, opened, stepWorker(pipeline, kind, origin.id, retry));
  const screen = screenOfBuild(kind, model !== undefined);
  const repositoryOf = () => ({ missingCommits: new Set<string>(), tip: opened.head.commit });
  const screener = new Screener({ pipeline, kind, method, model, repositoryOf, fresh: undefined }, screen);
  const screenProved = (proved: Task[]) =>
    screenTasks(screener, earlierWorkOn(context, kind, name), proved, model && modelName(model));
  const planOptions = {
    repository: origin.id,
    mostCandidates: options.candidates,
    retry,
    callsToScreen: callsToScreen(kind, screen),
  };

  for (;;) {
    const source = await search.nextSource();
    const plan = await planBuild(kind, source, planOptions);
    if (dryRun) return summarisePlan(context, request, name, plan);
    const outcome = await executeBuild(pipeline, kind, plan, source, screenProved);
    if (outcome.needsOlderChanges) continue;

    const benchmark = { ...benchmarkOf(request, name, plan, outcome), origins: [origin] };
    if (search.tables.length > 0) benchmark.tables = search.tables;
    benchmark.history = await historyShare(context, kind, benchmark, opened.historySource);
    const built: Built = listTasks(context, saveBenchmark(context, benchmark));
    if (outcome.repairs.length > 0) built.repairs = outcome.repairs;
    if (model) built.spending = await spendingOf(context, model, ledger, outcome.isBudgetSpent);
    return built;
  }
}

/** Building tasks that tests will grade runs the repository's code. A model that helps with it runs commands too. */
function checkMayRunCommands(context: Context, request: BuildRequest, origin: Origin, sandbox: SandboxConfig): void {
  if (!request.kind.graders.some(({ runsTests }) => runsTests)) return;
  const whyNoSandbox = request.options.unsandboxed ? undefined : sandbox.why;
  const refusal = refusalToInstall([origin], whyNoSandbox);
  if (refusal) throw refusal;
  if (request.model) checkToolCallingModel(context, request.model, whyNoSandbox);
}

function nameToSaveUnder(context: Context, { name, options }: BuildRequest): string {
  const wouldReplaceFullBuild = options.sample && context.store.benchmark(name)?.sample === false;
  return wouldReplaceFullBuild ? `${name}-sample` : name;
}

async function summarisePlan(context: Context, request: BuildRequest, name: string, plan: BuildPlan): Promise<Built> {
  const empty = benchmarkOf(request, name, plan, { tasks: [], dropped: plan.found.filter(isDropped) });
  const costWithoutModel = plan.calls.length === 0 ? 0 : null;
  const cost = request.model ? await costOfCalls(context, request.model, plan.calls) : costWithoutModel;
  return {
    ...listTasks(context, empty),
    plan: { candidates: plan.candidates.length, calls: sumCalls(plan.calls), cost },
  };
}

function benchmarkOf(request: BuildRequest, name: string, plan: BuildPlan, { tasks, dropped }: Selection): Benchmark {
  return {
    name,
    kind: request.kind.name,
    hash: benchmarkHash(tasks),
    origins: [],
    candidates: plan.found.length,
    sample: request.options.sample ?? false,
    tasks,
    dropped,
  };
}
