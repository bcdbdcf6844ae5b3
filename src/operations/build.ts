import { checkName, saveBenchmark } from "../benchmarks/save-benchmark.ts";
import { listTasks, type TaskList } from "../benchmarks/task-list.ts";
import { openLedger, type Spending, spendingOf } from "../context/budget.ts";
import type { Context } from "../context/context.ts";
import { refusalToInstall } from "../context/foreign-code.ts";
import { checkModel, checkPrice, checkWorker, resolveModel } from "../context/models.ts";
import { readForge } from "../context/open-forge.ts";
import { openPipeline } from "../context/open-pipeline.ts";
import { parseSince } from "../context/parse-dates.ts";
import { noteDifferences, type ProtocolOptions, protocolOf } from "../context/protocol.ts";
import { sandboxConfigOf } from "../context/sandbox-config.ts";
import { type Benchmark, benchmarkHash } from "../domain/benchmark.ts";
import { UserError } from "../domain/errors.ts";
import type { ModelSpec } from "../domain/model.ts";
import { named } from "../domain/named.ts";
import type { Table } from "../domain/table.ts";
import { sumCalls } from "../domain/usage.ts";
import type { Candidate, Source } from "../kinds/kind.ts";
import { BUDGET_SPENT } from "../models/meter.ts";
import { type BuildRequest, isDropped } from "../pipeline/build/build-benchmark.ts";
import { buildAndRepair } from "../pipeline/build/repair-losses.ts";
import { stepWorker } from "../pipeline/build/work-steps.ts";
import { Clones } from "../repository/clones.ts";
import type { FallbackInput } from "../settings/settings.ts";
import { namedSources, sourcesWith } from "../sources/choose-sources.ts";
import { withEarlierIds } from "../sources/earlier-ids.ts";
import { historyShare } from "../sources/history-share.ts";
import { fromHistory, fromRun, steadyParts } from "../sources/open-source.ts";
import type { SourceOptions } from "../sources/read-source.ts";
import { checkPaid } from "../submissions/agents/admit-agents.ts";
import { costOfCalls } from "../submissions/agents/estimate-cost.ts";

export interface BuildOptions extends SourceOptions, ProtocolOptions {
  /** The default is `fix`. */
  kind?: string | undefined;
  /** The default is the kind's name. */
  name?: string | undefined;
  /** Stop at this many tasks, newest first. */
  limit?: number | undefined;
  /** Look at no more than this many candidates, newest first. */
  candidates?: number | undefined;
  since?: string | undefined;
  /** For `fix`: `tested` and `untested`. For `review`: `defects` and `reviews`. For `qa`: `computed`, `model` and `own`. */
  sources?: string[] | undefined;
  /** Make review tasks of the graded attempts on a benchmark, or of one agent's: `fix`, `fix:AGENT`. */
  fromRun?: string | true | undefined;
  model?: string | undefined;
  /** US dollars that the model may cost. */
  budget?: number | undefined;
  /** Only find the candidates: call no model, run no test, and save no benchmark. */
  dryRun?: boolean | undefined;
  /** Prove again the candidates that an earlier build dropped, as after installing what their tests need. */
  retry?: boolean | undefined;
  jobs?: number | undefined;
  /** Where there is no sandbox: let the model run commands, and install a repository that is given by its URL. */
  unsandboxed?: boolean | undefined;
  /** @internal A first look, which never takes the place of a benchmark that was built in full. */
  sample?: boolean | undefined;
}

export interface Built extends TaskList {
  /** Where a model was named. */
  spending?: Spending;
  /** Settings that the model worked out. A later build needs them among its `fallbacks`: see `saveFallbacks`. */
  repairs?: FallbackInput[];
  /** From a dry run: the candidates that are left to prove, and what a model would take for them. */
  plan?: { candidates: number; calls: number; cost: number | null };
}

/** Under a limit, work that grows with the history starts with so many changes for each task, and goes further back as needed. */
const CHANGES_PER_TASK = 40;

export async function build(context: Context, target: string, options: BuildOptions): Promise<Built> {
  const { limit = Number.POSITIVE_INFINITY, sample = false, dryRun = false, retry = false } = options;
  const kind = named(context.parts.kinds, options.kind ?? (options.fromRun ? "review" : "fix"), "kind");
  let name = checkName(options.name ?? kind.name);
  const earliest = options.since === undefined ? Number.NEGATIVE_INFINITY : parseSince(options.since);
  const asked = namedSources(kind, options);
  const needs = asked?.flatMap((source) => source.needs) ?? [];
  const method = await protocolOf(context, options);
  const ledger = openLedger(options.budget);
  const model = options.model === undefined ? undefined : await resolveModel(context, options.model);
  if (!model && needs.includes("model") && !dryRun)
    throw new UserError("no-model", "That source needs a model.", "Name one with --model.");
  if (model && !dryRun && !context.queue) checkModel(context, model);
  if (model && ledger.isLimited) await checkPrice(context, model);
  if (method.retrieval && !dryRun) await checkPaid(context, method.retrieval, ledger.isLimited);

  const clones = new Clones(context.cache, context.progress);
  const opened = needs.includes("attempts")
    ? await fromRun(context, clones, typeof options.fromRun === "string" ? options.fromRun : "fix")
    : await fromHistory(context, clones, target, { ...options, name }, needs.includes("forge"));
  const { origin, past } = opened;
  const chosen = kind.isOfOneCommit ? undefined : opened.chosen;
  const sandboxConfig = await sandboxConfigOf(context, [origin]);
  const installs = !dryRun && kind.graders.some(({ runsTests }) => runsTests);
  const refusal = installs && !options.unsandboxed && refusalToInstall([origin], sandboxConfig.why);
  if (refusal) throw refusal;
  if (model && installs) checkWorker(context, model, options.unsandboxed ? undefined : sandboxConfig.why);
  if (sample && context.store.benchmark(name)?.sample === false) name = `${name}-sample`;
  await using pipeline = openPipeline(context, { clones, origins: [origin] }, sandboxConfig, {
    purpose: { benchmark: name, part: "tasks" },
    jobs: options.jobs,
    ledger,
  });
  noteDifferences(context, method, kind);
  const tables: Table[] = [];
  const steady = steadyParts(context, clones, opened, tables);
  const widens = (chosen || kind.scope === "recent") && !kind.isOfOneCommit && !dryRun;

  for (let reach = widens ? CHANGES_PER_TASK * limit : Number.POSITIVE_INFINITY; ; reach *= 4) {
    const since = Math.max(earliest, Date.parse(past.history.changes.at(-reach)?.date ?? "") || earliest);
    const read = chosen && (await readForge(context, chosen, { history: past.history, origin, clones, since }));
    const sources =
      asked?.map((source) => source.name) ??
      sourcesWith(kind, [...(read ? ["forge" as const] : []), ...(model ? ["model" as const] : [])], {
        model,
        settings: context.settings,
      });
    if (sources.length > 1)
      steady.note(`Tasks come from ${sources.join(" and ")}, and are tagged and reported apart. --source picks one.`);
    const source: Source = {
      ...steady,
      ...read,
      since,
      limit,
      mayWiden: since > earliest,
      sources,
      method,
      model,
      isDryRun: dryRun,
      work: stepWorker(pipeline, kind, origin.id, retry),
    };
    const candidates = await kind.candidates(source);
    const request = {
      name,
      kind,
      origin,
      candidates,
      limit: options.limit,
      most: options.candidates,
      mayWiden: source.mayWiden,
      retry,
      fallbacks: context.settings.fallbacks,
      sample,
    };
    if (dryRun) return planned(context, request, model);
    const { benchmark: built, repairs, isSpent } = await buildAndRepair(pipeline, request, source);
    const benchmark = { ...built, ...(tables.length > 0 && { tables }) };
    const stopped = isSpent || benchmark.dropped.some(({ reason }) => reason === BUDGET_SPENT);
    const isCapped =
      candidates.filter((item) => !isDropped(item)).length >= (options.candidates ?? Number.POSITIVE_INFINITY);
    if (source.mayWiden && benchmark.tasks.length < limit && !stopped && !isCapped) continue;
    const history = await historyShare(context, kind, benchmark, past);
    return {
      ...listTasks(context, saveBenchmark(context, withEarlierIds(context.store, kind, { ...benchmark, history }))),
      ...(repairs.length > 0 && { repairs }),
      ...(model && { spending: await spendingOf(context, model, ledger, stopped) }),
    };
  }
}

async function planned(
  context: Context,
  { name, kind, candidates, most, sample }: BuildRequest,
  model: ModelSpec | undefined,
): Promise<Built> {
  const left = candidates.filter((item): item is Candidate => !isDropped(item)).slice(0, most);
  const calls = left.flatMap((candidate) => kind.callsToProve?.(candidate) ?? []);
  const empty: Benchmark = {
    name,
    kind: kind.name,
    hash: benchmarkHash([]),
    origins: [],
    sample,
    tasks: [],
    candidates: candidates.length,
    dropped: candidates.filter(isDropped),
  };
  const cost = model ? await costOfCalls(context, model, calls) : calls.length > 0 ? null : 0;
  return { ...listTasks(context, empty), plan: { candidates: left.length, calls: sumCalls(calls), cost } };
}
