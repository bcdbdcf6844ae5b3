import { auditStatusesOf } from "../benchmarks/audit-statuses.ts";
import { type Chosen, choiceText, narrow, type TaskChoice } from "../benchmarks/choose-tasks.ts";
import { labelsOn } from "../benchmarks/curation/match-labels.ts";
import { withRulings } from "../benchmarks/curation/rulings.ts";
import { extentsOf } from "../benchmarks/extents.ts";
import { currentRuns, type StoredRun } from "../benchmarks/stored-runs.ts";
import { BUILD_ONE, type Context } from "../context/context.ts";
import { parseUntil } from "../context/parse-dates.ts";
import type { Benchmark } from "../domain/benchmark.ts";
import { UserError } from "../domain/errors.ts";
import { modelName } from "../domain/model.ts";
import { named } from "../domain/named.ts";
import type { Run } from "../domain/run.ts";
import type { Task } from "../domain/task.ts";
import { storedJudgeCheck } from "../pipeline/run/check-judge.ts";
import type { BenchmarkReport, Report } from "../report/document.ts";
import { coverageOf, funnelOf } from "../report/funnel.ts";
import type { Page } from "../report/page.ts";
import { ranksOf } from "../report/ranks.ts";
import { reportBenchmark } from "../report/report.ts";
import { withoutKeys, withoutTranscripts } from "../report/shareable.ts";
import { type Shorten, shortener } from "../report/short-names.ts";
import { type GateOptions, gatesOf } from "../reporting/gates.ts";

export interface ReportOptions extends TaskChoice, GateOptions {
  /** Also split every agent's score at this date, unless the settings give its model another. */
  cutoff?: string | undefined;
}

export interface SharingOptions extends ReportOptions {
  /** False leaves only figures, codes and names: no reference, brief, submission, transcript, check or message. */
  keys?: boolean | undefined;
  /** False leaves out what the agents printed, and the logs of tests. */
  transcripts?: boolean | undefined;
}

export async function report(context: Context, names: string[], options: SharingOptions): Promise<Report> {
  return (await reportToShare(context, names, options)).report;
}

/** The report without what `options` leave out, and the tasks and runs that it was made from. */
export async function reportToShare(context: Context, names: string[], options: SharingOptions) {
  const { report: whole, parts } = await reportInFull(context, names, options);
  const sharing = (shown: Report, ...leftOut: Page["leftOut"]) => ({ report: shown, parts, leftOut });
  const tasks = parts.map((part) => part.tasks);
  // An agent that found the answer has it in its transcript too.
  if (options.keys === false) return sharing(withoutKeys(whole, tasks), "keys", "transcripts");
  return options.transcripts === false ? sharing(withoutTranscripts(whole), "transcripts") : sharing(whole);
}

async function reportInFull(context: Context, names: string[], options: ReportOptions) {
  const wanted = names.length > 0 ? [...new Set(names)] : context.benchmarkNames();
  if (wanted.length === 0)
    throw new UserError("unknown-benchmark", `There is no benchmark in ${context.storeFolder}.`, BUILD_ONE);
  const chosen = await narrow(
    context,
    wanted.map((name) => context.benchmark(name)),
    options,
  );
  const parts = chosen
    .filter(({ benchmark, tasks }) => tasks.length > 0 || benchmark.tasks.length === 0)
    .map((one) => ({ ...one, runs: currentRuns(context, one.benchmark) }));
  return { report: await reportOnAll(context, parts, options), parts };
}

/** The gates hold for the chosen tasks, also where a part is reported `over` more than those. */
export async function reportOnAll(
  context: Context,
  parts: (Chosen & { runs: StoredRun[]; over?: Task[] })[],
  options: ReportOptions,
): Promise<Report> {
  const benchmarks: BenchmarkReport[] = [];
  // With every stored agent, so that a short name is the same in `run`, in `report` and on each benchmark.
  const stored = parts.flatMap(({ benchmark }) => context.store.runs(benchmark.name));
  const shorten = shortener(stored.map(({ run }) => run.agent));
  for (const { benchmark, tasks, over = tasks, runs } of parts)
    benchmarks.push(await reportOn(context, { benchmark, tasks: over }, runs, options, shorten));
  return { benchmarks, ranks: ranksOf(benchmarks), gates: gatesOf(context, parts, options, shorten) };
}

export async function reportOn(
  context: Context,
  { benchmark, tasks }: Chosen,
  runs: StoredRun[],
  options: ReportOptions,
  shorten?: Shorten,
): Promise<BenchmarkReport> {
  const { store, settings } = context;
  const kind = named(context.parts.kinds, benchmark.kind, "kind");
  const standings = auditStatusesOf(context, benchmark);
  const extentOf = await extentsOf(context, benchmark);
  const labels = labelsOn(context, benchmark);
  const screened = [...standings.values()];
  const verified = screened.some(({ checked, decision }) => checked.length > 0 || decision)
    ? screened.filter((one) => one.verified).length
    : null;
  const about = {
    subset:
      tasks.length < benchmark.tasks.length
        ? { of: benchmark.tasks.length, choice: choiceText(options) || "the rest were rejected" }
        : null,
    funnel: funnelOf(benchmark, verified, tasks.length),
    coverage: coverageOf(benchmark),
    profile: (kind.profile?.(tasks, extentOf) ?? []).filter(({ rows }) => rows.length > 0),
  };
  return reportBenchmark({ ...benchmark, tasks } as Benchmark, kind, withRulings(kind, tasks, runs, labels), {
    prices: settings.prices,
    labels,
    about,
    shorten,
    facts(task) {
      const { tags = [], flags = [] } = standings.get(task) ?? {};
      return { ...extentOf(task), tags: [...tags, ...flags] };
    },
    trialOf: (judge) => storedJudgeCheck(store, benchmark.name, judge),
    cutoffOf: (run) => cutoffOf(run, settings.cutoffs, options.cutoff),
  });
}

function cutoffOf({ agent, spec: { model } }: Run, cutoffs: Record<string, string>, usual: string | undefined) {
  const name = [agent, ...(model ? [modelName(model)] : [])].find((one) => Object.hasOwn(cutoffs, one));
  const text = name === undefined ? usual : cutoffs[name];
  return text === undefined ? undefined : { text, moment: parseUntil(text) };
}
