import { groupBy } from "../common/grouping.ts";
import type { Benchmark } from "../domain/benchmark.ts";
import { type JudgeCheck, judgeWarning } from "../domain/judge-check.ts";
import type { Label } from "../domain/label.ts";
import type { Metric } from "../domain/metric.ts";
import type { Judge } from "../domain/run.ts";
import type { Table } from "../domain/table.ts";
import { AgentScores } from "./agent-scores.ts";
import { agreementOf } from "./agreement.ts";
import { breakdownsOf, splitAtCutoffs, type TaskDetailsLookup } from "./breakdowns.ts";
import { knownScore } from "./cells.ts";
import type { PriceOverrides } from "./costs.ts";
import { decide, withDisagreements } from "./decide.ts";
import { decidingMetric, dependsOnJudge, metricForRuns, metricsFor } from "./deciding-metric.ts";
import type { Analyse, BenchmarkReport, ScoredRun } from "./document.ts";
import { effectsOf } from "./effects.ts";
import { historyOf } from "./history.ts";
import { sentences } from "./pair-texts.ts";
import { isSmall } from "./ranking.ts";
import { agentsAmong, type RunAttempts, scoreRuns } from "./score-runs.ts";
import { neverUsedText } from "./setup-uses.ts";
import type { Shorten } from "./short-names.ts";
import { unanimousTasks } from "./unanimous-tasks.ts";
import { verdictOn } from "./verdict.ts";

/** What a report can use beside the attempts. */
export interface ReportContext {
  /** The name of the metric that decides, where the user chose one. */
  metric?: string | undefined;
  margin?: number | undefined;
  hasBaseline?: boolean | undefined;
  /** The earlier and later versions of the agents, for the history. */
  versions?: RunAttempts[];
  prices?: PriceOverrides;
  detailsOf?: TaskDetailsLookup;
  labels?: Label[];
  ungradedCountAs?: string;
  judgeCheckOf?(judge: Judge): JudgeCheck | undefined;
  cutoffOf?: Parameters<typeof splitAtCutoffs>[2];
  /** Gives the short name of each agent of the whole report. */
  shorten?: Shorten | undefined;
  about?: Pick<BenchmarkReport, "subset" | "leftOutTasks" | "funnel" | "coverage" | "profile">;
}

interface ReportedKind {
  metrics: Metric[];
  analyse?: Analyse | undefined;
  gapsIn?: ((tasks: Benchmark["tasks"]) => string | undefined) | undefined;
}

/** Reports on the benchmark's tasks. Attempts at any other task, or at another version of one, are left out. */
export function reportBenchmark(
  benchmark: Pick<Benchmark, "name" | "kind" | "hash" | "tasks"> & Partial<Benchmark>,
  { metrics: allMetrics, analyse, gapsIn }: ReportedKind,
  runs: RunAttempts[],
  context: ReportContext = {},
): BenchmarkReport {
  const {
    prices = {},
    detailsOf = () => undefined,
    labels = [],
    judgeCheckOf,
    cutoffOf = () => undefined,
    about,
  } = context;
  const { name, kind, hash, version = 0, variant = null, tasks } = benchmark;
  const metrics = metricsFor(allMetrics, tasks);
  const { scoredRuns, setAside } = scoreRuns(tasks, metrics, runs, prices, context.shorten);
  const { margin, hasBaseline } = context;
  // The controls alone do not make a judge the latest.
  const latestFirst = [...agentsAmong(scoredRuns).toReversed(), ...scoredRuns.toReversed()];
  const judges = judgesOf([...largeAmong(agentsAmong(latestFirst)), ...latestFirst]).map((judge) => {
    const judgeRuns = scoredRuns.filter(({ report }) => report.judge === judge);
    const check = judgeRuns.flatMap(({ run }) => (run.judge ? [judgeCheckOf?.(run.judge)] : [])).find(Boolean);
    const usual = metricForRuns(metrics, tasks, judgeRuns);
    const metric = metricForRuns(metrics, tasks, judgeRuns, context.metric);
    const decideBy = (by: Metric) => decide(agentsAmong(scoredRuns), judge, { metric: by, margin, hasBaseline }, usual);
    return { judge, judgeRuns, check, metric, decideBy, ...decideBy(metric) };
  });
  const [latest] = judges;
  const metric = latest?.metric ?? decidingMetric(metrics, tasks, undefined, context.metric);
  const allAgents = agentsAmong(latest?.judgeRuns ?? []);
  const agents = allAgents.filter(({ report }) => knownScore(report, metric.name) !== null);
  const reports = judgesOf(latestFirst).flatMap((judge) =>
    scoredRuns.flatMap(({ report }) => (report.judge === judge ? report : [])),
  );
  const hasJudgeFailed = judgeWarning(latest?.judge ?? "", latest?.check) !== undefined;
  const isDoubted = (by: Metric) => hasJudgeFailed && dependsOnJudge(by, metrics);
  const isMeasured = ({ name }: Metric) => allAgents.some(({ report }) => knownScore(report, name) !== null);
  const otherMetrics = metrics
    .filter((other) => other.isAlsoCompared && other !== metric && isMeasured(other) && !isDoubted(other))
    .flatMap((other) => {
      const decision = latest?.decideBy(other);
      return decision ? { metric: other.name, verdict: decision.verdict, comparisons: decision.comparisons } : [];
    });
  const { text, ...outcome } = withDisagreements(
    latest?.verdict ?? verdictOn(undefined, [], [], metric.name),
    otherMetrics,
  );
  const neverUsed = allAgents.map(({ report }) => neverUsedText(report));
  const verdict = { ...outcome, text: sentences(text, ...neverUsed, gapsIn?.(tasks)) };
  const doubt = isDoubted(metric) && " The judge failed its controls, so do not rely on this.";
  const byIsolation = [...groupBy(agents, ({ run }) => run.isolation).values()];
  const withJudge = (tables: Table[], judge: string | null) => tables.map((table) => ({ ...table, judge }));
  return {
    name,
    kind,
    hash,
    version,
    variant,
    ...(context.ungradedCountAs && { ungradedCountAs: context.ungradedCountAs }),
    tasks: tasks.length,
    metric: metric.name,
    verdict: doubt ? { outcome: "cannot-tell", leader: null, text: verdict.text + doubt } : verdict,
    otherMetrics,
    history: historyOf(tasks, metrics, metric, context.versions ?? [], prices),
    subset: null,
    leftOutTasks: { tasks: 0, reasons: [] },
    funnel: null,
    coverage: null,
    profile: [],
    ...about,
    edited: tasks.filter(({ original }) => original).length,
    setAside: [...setAside].map(([task, { message }]) => ({ task, message })),
    headline: metrics.flatMap((entry) => (entry.isDetail && entry !== metric ? [] : entry.name)),
    meanings: Object.fromEntries(metrics.flatMap(({ name, meaning }) => (meaning ? [[name, meaning]] : []))),
    runs: reports,
    rankings: judges.map(({ ranking }) => ranking),
    comparisons: judges.flatMap(({ comparisons }) => comparisons),
    effects: hasBaseline ? [] : byIsolation.flatMap((level) => effectsOf(level, metric)),
    common: commonTasks(allAgents, latest?.compared ?? [], metric),
    alike: unanimousTasks(latest?.compared.map(({ scored }) => scored) ?? []),
    tables: judges.flatMap(({ judge, judgeRuns }) => withJudge(analyse?.(judgeRuns) ?? [], judge)),
    breakdowns: [...splitAtCutoffs(agents, metric, cutoffOf), ...breakdownsOf(agents, metric, detailsOf)],
    judges: judges.flatMap(({ judge, check }) =>
      judge === null ? [] : { name: judge, controls: check ?? null, warning: judgeWarning(judge, check) ?? null },
    ),
    agreement: agreementOf(agentsAmong(scoredRuns), labels),
  };
}

const judgesOf = (runs: ScoredRun[]) => [...new Set(runs.map(({ report }) => report.judge))];

/** The verdict is under the judge of one of these, so that a small run under another judge does not shrink it. */
function largeAmong(agents: ScoredRun[]): ScoredRun[] {
  const mostTasks = Math.max(0, ...agents.map(({ report }) => report.attemptedTasks));
  return agents.filter((agent) => !isSmall(agent, mostTasks));
}

function commonTasks(agents: ScoredRun[], compared: ScoredRun[], metric: Metric): BenchmarkReport["common"] {
  const gradedForAll = (runs: ScoredRun[]) => {
    const graded = runs.map(({ scored }) => new Set(scored.map(({ task }) => task)));
    return [...(graded[0] ?? [])].filter((task) => graded.every((tasks) => tasks.has(task)));
  };
  const gradedForEveryAgent = gradedForAll(agents).length;
  if (agents.every(({ report }) => report.gradedTasks === gradedForEveryAgent)) return null;
  const shared = gradedForAll(compared);
  const scores = compared.map(({ report: { agent, id }, scored }) => ({
    agent,
    run: id,
    score: shared.length > 0 ? metric.value(new AgentScores(agent, scored).totalOn(shared)) : null,
  }));
  return { tasks: shared.length, metric: metric.name, scores };
}
