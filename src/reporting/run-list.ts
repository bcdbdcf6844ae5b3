import { type ChosenTasks, narrow } from "../benchmarks/choose-tasks.ts";
import { allStoredRuns, currentRuns } from "../benchmarks/stored-runs.ts";
import type { Context } from "../context/context.ts";
import type { Benchmark } from "../domain/benchmark.ts";
import type { Estimate } from "../domain/metric.ts";
import { modelName } from "../domain/model.ts";
import { costsOf } from "../report/costs.ts";
import { metricForRuns } from "../report/deciding-metric.ts";
import { shortId } from "../report/names.ts";
import type { Stage } from "../report/run-progress.ts";
import { scoreRuns } from "../report/score-runs.ts";
import { evidenceOf } from "./evidence.ts";

export interface RunList {
  /** Each benchmark's, oldest first. A run is listed once for each of its judges. */
  runs: RunListEntry[];
}

interface RunListEntry {
  benchmark: string;
  id: string;
  agent: string;
  name: string | null;
  /** Null for a run that is older than such dates. */
  startedAt: string | null;
  scaffold: string;
  version: string | null;
  model: string | null;
  /** The paths that are laid over the repository, or taken out of it. */
  files: string[];
  judge: string | null;
  /** Only `current` runs are in a report that names none. */
  status: "current" | "earlier" | "hidden";
  stage: Stage;
  isRepresentative: boolean;
  metric: string;
  /** On the tasks that count now, of which it was graded on `gradedTasks`. */
  score: Estimate | null;
  gradedTasks: number;
  /** All that was paid for its agent, in US dollars. */
  spent: number | null;
}

export async function listRuns(context: Context, benchmarks: Benchmark[]): Promise<RunList> {
  const chosen = await narrow(context, benchmarks, {});
  return { runs: chosen.flatMap((part) => runsOn(context, part)) };
}

function runsOn(context: Context, chosen: ChosenTasks): RunListEntry[] {
  const { prices } = context.settings;
  const { kind, tasks, runs } = evidenceOf(context, chosen, allStoredRuns(context, chosen.benchmark), undefined);
  const { scoredRuns } = scoreRuns(tasks, kind.metrics, runs, prices);
  const current = new Set(currentRuns(context, chosen.benchmark).map(({ id }) => id));
  return runs.map(({ id, run, record, spending }) => {
    const own = scoredRuns.filter((scored) => scored.run === run);
    const report = own[0]?.report;
    const metric = metricForRuns(kind.metrics, tasks, own).name;
    const shownStatus = current.has(id) ? "current" : "earlier";
    return {
      benchmark: run.benchmark,
      id: shortId(run),
      agent: run.agent,
      name: record.name ?? null,
      startedAt: record.startedAt ?? null,
      scaffold: run.spec.scaffold,
      version: run.spec.version ?? null,
      model: run.spec.model ? modelName(run.spec.model) : null,
      files: Object.keys(run.spec.files ?? {}),
      judge: run.judge?.name ?? null,
      status: record.isHidden ? "hidden" : shownStatus,
      stage: report?.stage ?? "finished",
      isRepresentative: report?.isRepresentative ?? true,
      metric,
      score: report?.metrics[metric] ?? null,
      gradedTasks: report?.gradedTasks ?? 0,
      spent: report ? report.spent : costsOf(run, spending, prices).cost,
    };
  });
}
