import type { Attempt } from "../domain/attempt.ts";
import type { Metric } from "../domain/metric.ts";
import { isControl, type Run, runId } from "../domain/run.ts";
import { type RunRecord, setupId } from "../domain/run-record.ts";
import { hashOfTask, type Task } from "../domain/task.ts";
import type { Usage } from "../domain/usage.ts";
import type { PriceOverrides } from "./costs.ts";
import { mainMetric } from "./deciding-metric.ts";
import type { ScoredRun } from "./document.ts";
import { judgeNames } from "./judge-names.ts";
import { runNames, shortId } from "./names.ts";
import type { RunProgress } from "./run-progress.ts";
import { reportRun } from "./run-report.ts";
import type { Shorten } from "./short-names.ts";

export interface RunAttempts {
  run: Run;
  /** `judged` is the judge's own score, where a person overruled it. */
  attempts: (Attempt & { judged?: number })[];
  spending?: Usage[];
  record?: RunRecord;
  /** The hashes of the tasks that it set out to try and has not finished. */
  openTasks?: Set<string>;
  /** The id of the run that it is compared with, under `--baseline`. */
  baselineId?: string | undefined;
}

export const agentsAmong = (runs: ScoredRun[]) => runs.filter(({ run }) => !isControl(run.spec.scaffold));

/** Each run's scores on `tasks`. A run with no attempt at any of them is left out. */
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
  const givenNames = new Map(present.map(({ run, record }) => [run, record?.name]));
  const namesOf = runNames([...givenNames.keys()], shorten, (run) => givenNames.get(run));
  const presentIds = new Map(present.map(({ run }) => [runId(run), shortId(run)]));
  const scoredRuns = present.map(
    ({ run, attempts, spending = [], record, openTasks = [], baselineId = "" }): ScoredRun => {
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
      const progress: RunProgress = {
        openTasks: new Set([...openTasks].flatMap((hash) => tasks[order.get(hash) ?? -1] ?? [])),
        isUntilDecided: record?.design?.isUntilDecided ?? false,
        setups: [setupId(run)],
        orderedBy: record?.design?.orderedBy ?? [],
      };
      const baseline = presentIds.get(baselineId) ?? null;
      const report = reportRun(run, { ...parts, judge: judgeOf(run), names: namesOf(run), baseline, progress });
      return { run, report, scored, missing, progress };
    },
  );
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
