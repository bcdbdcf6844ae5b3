import { groupBy } from "../common/grouping.ts";
import type { Metric } from "../domain/metric.ts";
import { isControl } from "../domain/run.ts";
import { setupChanges } from "../domain/setup-changes.ts";
import type { Task } from "../domain/task.ts";
import type { PriceOverrides } from "./costs.ts";
import type { AgentVersion, ScoredRun } from "./document.ts";
import { shortId } from "./names.ts";
import { type RunAttempts, scoreRuns } from "./score-runs.ts";

/** `runs` are in the order in which they were last run. */
export function historyOf(
  tasks: Task[],
  metrics: Metric[],
  metric: Metric,
  runs: RunAttempts[],
  prices: PriceOverrides,
): AgentVersion[] {
  const agents = runs.filter(({ run }) => !isControl(run.spec.scaffold));
  const byAgent = groupBy(agents, ({ run }) => `${run.isolation} ${run.agent}`);
  return [...byAgent.values()].flatMap((own) => {
    if (own.length < 2) return [];
    const underEachJudge = scoreRuns(tasks, metrics, own, prices).scoredRuns;
    const judge = underEachJudge.at(-1)?.report.judge;
    const scored = underEachJudge.filter(({ report }) => report.judge === judge);
    if (scored.length < 2) return [];

    const shared = sharedByLarge(scored);
    const onShared = scoreRuns(shared, metrics, own, prices).scoredRuns;
    const isRepresentative = scored.every(
      ({ report }) => report.isRepresentative || report.gradedTasks < shared.length,
    );
    const versions = own
      .filter(({ run }) => scored.some((version) => version.run === run))
      .sort((a, b) => (a.record?.startedAt ?? "").localeCompare(b.record?.startedAt ?? ""));
    return versions.map(({ run, record }, index): AgentVersion => {
      const report = onShared.find(
        (version) => version.run === run && version.report.gradedTasks === shared.length,
      )?.report;
      const earlier = versions[index - 1]?.run;
      return {
        agent: run.agent,
        run: shortId(run),
        name: record?.name ?? null,
        judge: judge ?? null,
        isolation: run.isolation,
        startedAt: record?.startedAt ?? null,
        changes: earlier ? setupChanges(earlier, run).map(({ detail }) => detail) : [],
        metric: metric.name,
        tasks: shared.length,
        score: report?.metrics[metric.name] ?? null,
        costPerAttempt: report?.costPerAttempt ?? null,
        secondsPerAttempt: report?.secondsPerAttempt ?? null,
        isRepresentative,
      };
    });
  });
}

/** A version that was only tried on a few tasks must not shrink the history to those, unless it was meant to stop early. */
function sharedByLarge(versions: ScoredRun[]): Task[] {
  const most = Math.max(...versions.map(({ report }) => report.gradedTasks));
  const large = versions.filter(
    ({ report }) => 2 * report.gradedTasks >= most || (report.stage === "until-decided" && report.gradedTasks > 0),
  );
  const graded = large.map(({ scored }) => new Set(scored.map(({ task }) => task)));
  return [...(graded[0] ?? [])].filter((task) => graded.every((tasks) => tasks.has(task)));
}
