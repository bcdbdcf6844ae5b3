import { groupBy } from "../common/grouping.ts";
import type { Attempt } from "../domain/attempt.ts";
import type { Benchmark } from "../domain/benchmark.ts";
import { type JudgeCheck, judgeWarning } from "../domain/judge-check.ts";
import type { Label } from "../domain/label.ts";
import type { Metric } from "../domain/metric.ts";
import { isControl, type Judge, type Run } from "../domain/run.ts";
import type { Table } from "../domain/table.ts";
import { hashOfTask, type Task } from "../domain/task.ts";
import type { Usage } from "../domain/usage.ts";
import { agreementOf } from "./agreement.ts";
import { breakdownsOf, splitAtCutoffs, type TaskDetailsLookup } from "./breakdowns.ts";
import { knownScore } from "./cells.ts";
import { AgentScores } from "./compare.ts";
import type { PriceOverrides } from "./costs.ts";
import type { Analyse, BenchmarkReport, ScoredRun } from "./document.ts";
import { effectsOf } from "./effects.ts";
import { judgeNames } from "./judge-names.ts";
import { runNames } from "./names.ts";
import { isSmall, rankRuns } from "./ranking.ts";
import { reportRun } from "./run-report.ts";
import type { Shorten } from "./short-names.ts";
import { unanimousTasks } from "./unanimous-tasks.ts";
import { verdictOn } from "./verdict.ts";

export interface RunAttempts {
  run: Run;
  /** `judged` is the judge's own score, where a person overruled it. */
  attempts: (Attempt & { judged?: number })[];
  spending?: Usage[];
}

/** What a report can use beside the attempts. */
export interface ReportContext {
  prices?: PriceOverrides;
  detailsOf?: TaskDetailsLookup;
  labels?: Label[];
  ungradedCountAs?: string;
  judgeCheckOf?(judge: Judge): JudgeCheck | undefined;
  cutoffOf?: Parameters<typeof splitAtCutoffs>[2];
  /** Gives the short name of each agent of the whole report. */
  shorten?: Shorten | undefined;
  about?: Pick<BenchmarkReport, "subset" | "funnel" | "coverage" | "profile">;
}

export function mainMetric(metrics: Metric[]): Metric {
  return (metrics.find(({ isMain }) => isMain) ?? metrics.findLast(({ isDetail }) => !isDetail)) as Metric;
}

export const agentsAmong = (runs: ScoredRun[]) => runs.filter(({ run }) => !isControl(run.spec.scaffold));

/** Reports on the benchmark's tasks. Attempts at any other task, or at another version of one, are left out. */
export function reportBenchmark(
  benchmark: Benchmark,
  { metrics, analyse }: { metrics: Metric[]; analyse?: Analyse | undefined },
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
  const { scoredRuns, setAside } = scoreRuns(tasks, metrics, runs, prices, context.shorten);
  const metric = mainMetric(metrics);
  // The controls alone do not make a judge the latest.
  const latestFirst = [...agentsAmong(scoredRuns).toReversed(), ...scoredRuns.toReversed()];
  const judges = judgesOf([...largeAmong(agentsAmong(latestFirst)), ...latestFirst]).map((judge) => {
    const judgeRuns = scoredRuns.filter(({ report }) => report.judge === judge);
    const check = judgeRuns.flatMap(({ run }) => (run.judge ? [judgeCheckOf?.(run.judge)] : [])).find(Boolean);
    return { judge, judgeRuns, check, ...rankRuns(agentsAmong(scoredRuns), judge, metric) };
  });
  const [latest] = judges;
  const allAgents = agentsAmong(latest?.judgeRuns ?? []);
  const agents = allAgents.filter(({ report }) => knownScore(report, metric.name) !== null);
  const reports = judgesOf(latestFirst).flatMap((judge) =>
    scoredRuns.flatMap(({ report }) => (report.judge === judge ? report : [])),
  );
  const verdict = verdictOn(latest?.ranking, reports, latest?.comparisons ?? [], metric.name);
  const doubt =
    judgeWarning(latest?.judge ?? "", latest?.check) && " The judge failed its controls, so do not rely on this.";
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
    subset: null,
    funnel: null,
    coverage: null,
    profile: [],
    ...about,
    edited: tasks.filter(({ original }) => original).length,
    setAside: [...setAside].map(([task, { message }]) => ({ task, message })),
    headline: metrics.flatMap((entry) => (entry.isDetail ? [] : entry.name)),
    runs: reports,
    rankings: judges.map(({ ranking }) => ranking),
    comparisons: judges.flatMap(({ comparisons }) => comparisons),
    effects: [...groupBy(agents, ({ run }) => run.isolation).values()].flatMap((level) => effectsOf(level, metric)),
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

export function scoreRuns(
  tasks: Task[],
  metrics: Metric[],
  runs: RunAttempts[],
  prices: PriceOverrides,
  shorten?: Shorten,
) {
  const order = new Map(tasks.map((task, index) => [hashOfTask(task), index]));
  const place = (attempt: Attempt) => order.get(attempt.taskHash) ?? -1;
  const setAside = setAsideIn(
    runs
      .filter(({ run }) => run.gradingIsolation !== "unknown")
      .flatMap(({ attempts }) => attempts.filter((attempt) => place(attempt) >= 0))
      .sort((a, b) => place(a) - place(b)),
  );
  // A task that nothing was handed in for is never tried, and would otherwise count against just that run.
  const withSetAside = (attempt: RunAttempts["attempts"][number]) =>
    attempt.grades[0]?.reason === "not-submitted" && setAside.has(attempt.task)
      ? { ...attempt, grades: [], error: setAside.get(attempt.task) ?? null }
      : attempt;
  const hasBounds = !mainMetric(metrics).isClustered;
  const judgeOf = judgeNames(runs);
  const present = runs.filter(({ attempts }) => attempts.some((attempt) => place(attempt) >= 0));
  const namesOf = runNames(
    present.map(({ run }) => run),
    shorten,
  );
  const scoredRuns = present.map(({ run, attempts, spending = [] }): ScoredRun => {
    const current = attempts.filter((attempt) => place(attempt) >= 0).map(withSetAside);
    current.sort((a, b) => place(a) - place(b) || a.number - b.number);
    const scored = current.flatMap((attempt) => {
      const { grades, number, work, judged } = attempt;
      const [grade] = grades;
      if (!grade) return [];
      return { task: tasks[place(attempt)] as Task, number, grade, submission: work?.submission, judged };
    });
    const parts = { attempts: current, scored, spending, metrics, prices, allTasks: tasks.length, hasBounds };
    const missing = current
      .filter(({ grades }) => grades.length === 0)
      .map((attempt) => ({ task: tasks[place(attempt)] as Task, code: attempt.error?.code ?? "" }));
    return { run, report: reportRun(run, { ...parts, judge: judgeOf(run), names: namesOf(run) }), scored, missing };
  });
  return { scoredRuns, setAside };
}

/** A task that some run could be graded on is not set aside. For a run that could not be, it is an error like any other. */
function setAsideIn(attempts: Attempt[]): Map<string, NonNullable<Attempt["error"]>> {
  const ran = new Set(
    attempts.flatMap(({ task, grades: [grade] }) => (grade && grade.reason !== "not-submitted" ? task : [])),
  );
  return new Map(
    attempts.flatMap(({ task, error }) =>
      error?.code === "set-aside" && !ran.has(task) ? [[task, error] as const] : [],
    ),
  );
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
