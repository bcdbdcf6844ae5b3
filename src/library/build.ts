import { type Benchmark, benchmarkHash } from "../core/benchmark.ts";
import { UserError } from "../core/errors.ts";
import { named } from "../core/named.ts";
import { NO_TOKENS, sumCalls } from "../core/usage.ts";
import type { Candidate, Source } from "../kinds/kind.ts";
import { BUDGET_SPENT } from "../models/meter.ts";
import { buildBenchmark, isDropped } from "../pipeline/build-benchmark.ts";
import { stepWorker } from "../pipeline/work-steps.ts";
import { Clones } from "../repository/clones.ts";
import { chooseForge } from "../repository/forges/choose-forge.ts";
import { costOfCalls } from "./agents/estimate-cost.ts";
import type { Bench } from "./bench.ts";
import { openLedger } from "./budget.ts";
import { namedSources, sourcesWith } from "./building/choose-sources.ts";
import { earlierAttempts } from "./building/earlier-attempts.ts";
import { checkName, saveBenchmark } from "./building/save-benchmark.ts";
import { type MethodOptions, methodOf, noteDifferences } from "./method.ts";
import { checkModel, checkPrice, resolveModel } from "./models.ts";
import { readForge } from "./open-forge.ts";
import { openPipeline, sandboxOf } from "./open-pipeline.ts";
import { parseSince, readSource, type SourceOptions } from "./read-source.ts";
import { listTasks, type TaskList } from "./tasks.ts";

export interface BuildOptions extends SourceOptions, MethodOptions {
  /** The default is `fix`. */
  kind?: string | undefined;
  /** The default is the kind's name. */
  name?: string | undefined;
  /** Stop at this many tasks, newest first. */
  limit?: number | undefined;
  /** Look at no more than this many candidates, newest first. */
  candidates?: number | undefined;
  since?: string | undefined;
  /** For `review`: `defects`, `reviews` or both. */
  sources?: string[] | undefined;
  /** Make review tasks of the graded attempts on a benchmark, or of one agent's: `fix`, `fix:AGENT`. */
  fromRun?: string | undefined;
  model?: string | undefined;
  /** US dollars that the model may cost. */
  budget?: number | undefined;
  /** Only find the candidates: call no model, run no test, and save no benchmark. */
  dryRun?: boolean | undefined;
  /** Prove again the candidates that an earlier build dropped, as after installing what their tests need. */
  retry?: boolean | undefined;
  jobs?: number | undefined;
  /** A first look, which never takes the place of a benchmark that was built in full. */
  sample?: boolean | undefined;
}

export interface Built extends TaskList {
  /** Where a model was named. `spent` is null if its price is unknown, and `stopped` is `budget` if that ended the build. */
  spending?: { budget: number | null; spent: number | null; stopped: "budget" | null };
  /** From a dry run: the candidates that are left to prove, and what a model would take for them. */
  plan?: { candidates: number; calls: number; cost: number | null };
}

/** Under a limit, work that grows with the history starts with so many changes for each task, and goes further back as needed. */
const CHANGES_PER_TASK = 40;

export async function build(bench: Bench, target: string, options: BuildOptions): Promise<Built> {
  const { limit = Number.POSITIVE_INFINITY, sample = false, dryRun = false, retry = false } = options;
  const kind = named(bench.parts.kinds, options.kind ?? (options.fromRun ? "review" : "fix"), "kind");
  let name = checkName(options.name ?? kind.name);
  const earliest = options.since === undefined ? Number.NEGATIVE_INFINITY : parseSince(options.since);
  const asked = namedSources(kind, options);
  const needs = asked?.flatMap((source) => source.needs) ?? [];
  const [method, ledger] = [await methodOf(bench, options), openLedger(options.budget)];
  const model = options.model === undefined ? undefined : await resolveModel(bench, options.model);
  if (!model && needs.includes("model") && !dryRun)
    throw new UserError("no-model", "That source needs a model to read the discussions.", "Name one with --model.");
  if (model && !dryRun) checkModel(bench, model);
  if (model && ledger.isLimited) await checkPrice(bench, model);

  const clones = new Clones(bench.cache);
  const { origin, past, attempts, chosen } = await (needs.includes("attempts") ? fromRun : fromHistory)(
    bench,
    clones,
    target,
    options,
    needs.includes("forge"),
  );
  const pipeline = openPipeline(bench, { clones, origins: [origin] }, await sandboxOf(bench, [origin]), {
    jobs: options.jobs,
    ledger,
  });
  if (sample && bench.store.benchmark(name)?.sample === false) name = `${name}-sample`;
  noteDifferences(bench, method, kind);
  const told = new Set<string>();
  const note = (text: string) => {
    if (!told.has(text)) bench.progress({ type: "note", text });
    told.add(text);
  };

  for (
    let reach = (chosen || kind.sources) && !dryRun ? CHANGES_PER_TASK * limit : Number.POSITIVE_INFINITY;
    ;
    reach *= 4
  ) {
    const since = Math.max(earliest, Date.parse(past.history.changes.at(-reach)?.date ?? "") || earliest);
    const read = chosen && (await readForge(bench, chosen, { history: past.history, origin, clones, since }));
    const sources =
      asked?.map((source) => source.name) ??
      sourcesWith(kind, [...(read ? ["forge" as const] : []), ...(model ? ["model" as const] : [])]);
    if (sources.length > 1)
      note(`Tasks come from ${sources.join(" and ")}, and are tagged and reported apart. --source picks one.`);
    const source: Source = {
      ...{ ...past, forge: undefined, ...read, repository: clones.get(origin.id), attempts },
      ...{ since, limit, mayWiden: since > earliest, sources, method, model, isDryRun: dryRun, note },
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
      sample,
    };
    if (dryRun) {
      const left = candidates.filter((item): item is Candidate => !isDropped(item)).slice(0, options.candidates);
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
      const cost = model ? await costOfCalls(bench, model, calls) : calls.length > 0 ? null : 0;
      return { ...listTasks(empty), plan: { candidates: left.length, calls: sumCalls(calls), cost } };
    }
    const benchmark = await buildBenchmark(pipeline, request);
    const stopped = benchmark.dropped.some(({ reason }) => reason === BUDGET_SPENT) ? "budget" : null;
    const isCapped =
      candidates.filter((item) => !isDropped(item)).length >= (options.candidates ?? Number.POSITIVE_INFINITY);
    if (source.mayWiden && benchmark.tasks.length < limit && !stopped && !isCapped) continue;
    saveBenchmark(bench, benchmark);
    const isPriced = model && (await costOfCalls(bench, model, [{ ...NO_TOKENS, calls: 1 }])) !== null;
    return {
      ...listTasks(benchmark),
      ...(model && { spending: { budget: options.budget ?? null, spent: isPriced ? ledger.spent : null, stopped } }),
    };
  }
}

async function fromHistory(bench: Bench, clones: Clones, target: string, options: BuildOptions, needsForge: boolean) {
  const { located, head, source: past } = await readSource(bench, target, options);
  const found = await chooseForge(bench.parts.forges, bench.settings.forge, located, {
    isNeeded: needsForge,
    isTrusted: !bench.isForgeForeign,
  });
  // A first look does not wait for a forge that nobody asked for.
  const chosen = options.sample && !found?.isWanted ? undefined : found;
  const origin = {
    ...(await clones.keep(located, head)),
    name: chosen?.project ?? past.name,
    ...(chosen && located.remote && { remote: located.remote }),
  };
  return { origin, past: { ...past, name: origin.name }, attempts: [], chosen };
}

async function fromRun(bench: Bench, clones: Clones, _target: string, options: BuildOptions) {
  const { origin, attempts } = await earlierAttempts(bench, clones, options.fromRun ?? "fix");
  const past = {
    name: origin.name,
    history: { mainLine: 0, syncMerges: 0, changes: [] },
    settings: bench.settings,
    strict: false,
  };
  return { origin, past, attempts, chosen: undefined };
}
