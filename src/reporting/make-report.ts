import { auditStatusesOf } from "../benchmarks/audit-statuses.ts";
import { type ChosenTasks, choiceText, reasonsToLeaveOut } from "../benchmarks/choose-tasks.ts";
import { labelHistory, labelsOn } from "../benchmarks/curation/match-labels.ts";
import { withRulings } from "../benchmarks/curation/rulings.ts";
import { labelsForAgreement } from "../benchmarks/curation/undone-labels.ts";
import { extentsOf } from "../benchmarks/extents.ts";
import { type StoredRun, storedRuns } from "../benchmarks/stored-runs.ts";
import type { Context } from "../context/context.ts";
import { parseUntil } from "../context/parse-dates.ts";
import { wholeSetScoreOf } from "../context/whole-set-score.ts";
import type { AuditStatus } from "../domain/audit-status.ts";
import type { Benchmark } from "../domain/benchmark.ts";
import { leftOutOf } from "../domain/left-out.ts";
import { modelName } from "../domain/model.ts";
import type { Run } from "../domain/run.ts";
import type { Task } from "../domain/task.ts";
import type { BenchmarkReport, Report } from "../report/document.ts";
import { coverageOf, funnelOf } from "../report/funnel.ts";
import { ranksOf } from "../report/ranks.ts";
import { reportBenchmark } from "../report/report.ts";
import { type Shorten, shortener } from "../report/short-names.ts";
import { type Evidence, evidenceOf } from "./evidence.ts";
import { gatesOf } from "./gates.ts";
import type { ReportOptions } from "./options.ts";
import { poolOf, reportOnPool } from "./pool.ts";
import { checkQuestion, comparisonTerms } from "./question.ts";

/** One benchmark of a report, with the chosen tasks and the runs to show. */
export interface ReportPart extends ChosenTasks {
  runs: StoredRun[];
  /** The tasks that scores are taken over, if those are more than the chosen ones. Gates use only the chosen ones. */
  over?: Task[];
}

export async function reportOnAll(context: Context, parts: ReportPart[], options: ReportOptions): Promise<Report> {
  checkQuestion(
    context,
    parts.map(({ benchmark }) => benchmark),
    options,
  );
  // Every stored agent counts, so that a short name is the same in `run`, in `report` and on each benchmark.
  const stored = parts.flatMap(({ benchmark }) => context.store.runs(benchmark.name));
  const shorten = shortener(stored.map(({ run }) => run.agent));
  const benchmarks: BenchmarkReport[] = [];
  const evidence: Evidence[] = [];
  for (const { benchmark, tasks, over = tasks, runs } of parts) {
    const chosen = evidenceOf(context, { benchmark, tasks }, runs, options.baseline);
    const scored = over === tasks ? chosen : evidenceOf(context, { benchmark, tasks: over }, runs, options.baseline);
    evidence.push(chosen);
    benchmarks.push(await reportOn(context, benchmark, scored, options, shorten));
  }

  const { prices } = context.settings;
  const pool = options.pool ? poolOf(evidence) : undefined;
  return {
    benchmarks,
    ranks: ranksOf(benchmarks),
    pool: pool ? reportOnPool(pool, options, prices, shorten) : null,
    gates: gatesOf(pool ? [pool] : evidence, { ...options, prices, shorten }),
  };
}

export async function reportOn(
  context: Context,
  benchmark: Benchmark,
  { kind, tasks, runs, judgeCheckOf }: Evidence,
  options: ReportOptions,
  shorten?: Shorten,
): Promise<BenchmarkReport> {
  const { settings } = context;
  const statuses = auditStatusesOf(context, benchmark);
  const extentOf = await extentsOf(context, benchmark);
  const labels = labelsOn(context, benchmark);
  const total = benchmark.tasks.length;
  const shown = new Set(tasks.map(({ id }) => id));
  const about = {
    subset: tasks.length < total ? { of: total, choice: choiceText(options) || "the rest are left out" } : null,
    leftOutTasks: leftOutOf(
      benchmark.tasks.flatMap((task) =>
        shown.has(task.id) ? [] : [reasonsToLeaveOut(statuses.get(task) as AuditStatus, options)],
      ),
    ),
    funnel: funnelOf(benchmark, countVerified([...statuses.values()]), tasks.length),
    coverage: coverageOf(benchmark),
    profile: (kind.profile?.(tasks, extentOf) ?? []).filter(({ rows }) => rows.length > 0),
  };
  const agents = new Set(runs.map(({ run }) => run.agent));
  const versions = storedRuns(context, benchmark).filter(({ run }) => agents.has(run.agent));
  return reportBenchmark({ ...benchmark, tasks }, kind, runs, {
    ...comparisonTerms(options),
    metric: options.metric,
    versions: withRulings(kind, tasks, versions, labels),
    prices: settings.prices,
    labels: labelsForAgreement(labelHistory(context, benchmark)),
    about,
    ...wholeSetScoreOf(context, benchmark),
    shorten,
    detailsOf(task) {
      const { tags = [], flags = [] } = statuses.get(task) ?? {};
      return { ...extentOf(task), tags: [...tags, ...flags] };
    },
    judgeCheckOf,
    cutoffOf: (run) => cutoffOf(run, settings.cutoffs, options.cutoff),
  });
}

/** Returns null if no person or model has verified a task. */
function countVerified(statuses: AuditStatus[]): number | null {
  return statuses.filter(({ verified }) => verified).length || null;
}

function cutoffOf({ agent, spec: { model } }: Run, cutoffs: Record<string, string>, fallback: string | undefined) {
  const names = model ? [agent, modelName(model)] : [agent];
  const configured = names.find((name) => Object.hasOwn(cutoffs, name));
  const text = configured === undefined ? fallback : cutoffs[configured];
  return text === undefined ? undefined : { text, moment: parseUntil(text) };
}
