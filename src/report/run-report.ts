import { groupBy } from "../common/grouping.ts";
import type { Attempt } from "../domain/attempt.ts";
import { type Metric, mean, sum } from "../domain/metric.ts";
import { repriced } from "../domain/price.ts";
import type { Run } from "../domain/run.ts";
import { sumCosts, type Usage } from "../domain/usage.ts";
import { costsOf, type PriceOverrides, runCosts } from "./costs.ts";
import type { AttemptReport, RunReport } from "./document.ts";
import { estimates, type Scored } from "./estimate.ts";
import { shortId } from "./names.ts";
import { isRepresentative, type RunProgress, stageOfRun } from "./run-progress.ts";
import { setupUsesOf } from "./setup-uses.ts";
import { passChances } from "./statistics/pass-at-k.ts";

interface RunReportParts {
  attempts: Attempt[];
  scored: Scored[];
  spending: Usage[];
  metrics: Metric[];
  prices: PriceOverrides;
  allTasks: number;
  hasBounds: boolean;
  /** What its judge is called among those of the other runs. */
  judge: string | null;
  names: Pick<RunReport, "name" | "label">;
  baseline: string | null;
  progress: RunProgress;
}

export function reportRun(run: Run, parts: RunReportParts): RunReport {
  const { attempts, scored, spending, metrics, prices, allTasks, hasBounds, judge } = parts;
  const tasks = [...groupBy(attempts, ({ task }) => task).values()];
  const judging = attempts.flatMap(({ grades }) => grades[0]?.usage ?? []);
  const meanScore = (ifError: number) => {
    const scoreOf = ({ grades }: Attempt) => grades[0]?.score ?? ifError;
    const taskMeans = tasks.flatMap((taskAttempts) => mean(taskAttempts.map(scoreOf)) ?? []);
    return mean(taskMeans) ?? ifError;
  };
  const costs = runCosts(run, attempts, spending, prices);
  const successesIn = metrics.find((metric) => metric.successes)?.successes;
  const successes = sum(scored.map(({ grade }) => successesIn?.(grade.counts) ?? grade.score));

  return {
    id: shortId(run),
    agent: run.agent,
    ...parts.names,
    baseline: parts.baseline,
    stage: stageOfRun(parts.progress),
    isRepresentative: isRepresentative(parts.progress),
    scaffold: run.spec.scaffold,
    version: run.spec.version ?? null,
    model: run.spec.model ?? null,
    allowance: run.spec.allowance ?? {},
    uses: setupUsesOf(run.spec, attempts),
    hosts: run.spec.hosts ?? [],
    isolation: run.isolation,
    gradingIsolation: run.gradingIsolation,
    limits: run.limits,
    judge,
    judgeCost: sumCosts(judging.map((usage) => repriced(usage, prices))),
    // Without a judge only the empty answers have a score, which would be a wrong one for the run.
    metrics: estimates(metrics, attempts.some(({ error }) => error?.code === "no-judge") ? [] : scored),
    passes: passesOf(scored),
    ...costs,
    costPerSuccess: costs.cost === null || successes === 0 ? null : costs.cost / successes,
    secondsPerAttempt: mean(attempts.flatMap(({ work }) => (work?.transcript ? work.seconds : []))),
    gradedTasks: tasks.filter((taskAttempts) => taskAttempts.some(({ grades }) => grades.length > 0)).length,
    attemptedTasks: tasks.length,
    errors: attempts.filter(({ error }) => error && !error.isUnscored).length,
    unscored: attempts.filter(({ error }) => error?.isUnscored).length,
    overruled: scored.filter(({ judged }) => judged !== undefined).length,
    bounds: hasBounds ? { low: meanScore(0), high: meanScore(1) } : null,
    overAll: (meanScore(0) * tasks.length) / allTasks,
    attempts: attempts.map((attempt) => reportAttempt(run, attempt, prices)),
  };
}

const USUAL_KS = [1, 2, 3, 5, 10, 20, 50, 100];

/** pass@k and pass^k. They are empty unless some task has several attempts. */
function passesOf(scored: Scored[]): RunReport["passes"] {
  const tasks = [...groupBy(scored, ({ task }) => task).values()];
  const most = tasks.reduce((highest, { length }) => Math.max(highest, length), 0);
  if (most <= 1) return [];
  return [...USUAL_KS.filter((k) => k < most), most].map((k) => {
    const chances = tasks.flatMap((attempts) => {
      const passes = attempts.filter(({ grade }) => grade.score === 1).length;
      return passChances(attempts.length, passes, k) ?? [];
    });
    const meanOf = (which: "any" | "all") => mean(chances.map((chance) => chance[which])) as number;
    return { k, tasks: chances.length, passAtK: meanOf("any"), passHatK: meanOf("all") };
  });
}

export function reportAttempt(
  run: Run,
  { task, number, work, grades: [grade], marks = [], error }: Attempt,
  prices: PriceOverrides,
): AttemptReport {
  const ungradedOutcome = error?.isUnscored ? "unscored" : "error";
  return {
    task,
    attempt: number,
    outcome: grade ? "graded" : ungradedOutcome,
    score: grade?.score ?? null,
    reason: grade?.reason ?? error?.code ?? "",
    cause: grade?.diagnosis?.cause ?? null,
    message: error?.message ?? null,
    ending: work?.ending ?? null,
    seconds: work?.seconds ?? null,
    ...costsOf(run, work?.usage ?? [], prices),
    notes: grade?.notes ?? [],
    warnings: work?.warnings ?? [],
    marks,
  };
}
