import { openTasksOf, type StoredRun, storedRuns } from "../benchmarks/stored-runs.ts";
import { markSuspects } from "../benchmarks/suspects.ts";
import type { Context } from "../context/context.ts";
import { wholeSetScoreOf } from "../context/whole-set-score.ts";
import { sum } from "../domain/metric.ts";
import { runId } from "../domain/run.ts";
import { hashOfTask } from "../domain/task.ts";
import type { Ledger } from "../models/ledger.ts";
import type { BatchResult } from "../pipeline/run/execute.ts";
import { batchesByBenchmark } from "../pipeline/run/plan.ts";
import type { Report } from "../report/document.ts";
import { reportOnAll } from "./make-report.ts";
import type { VerdictOptions } from "./options.ts";

export interface RunResult extends Report {
  spending: {
    budget: number | null;
    /** By this call, in US dollars. A call whose price is unknown counts with its stand-in, or not at all. */
    spent: number;
    /** Why it ended before its last attempt. */
    stopped: "budget" | "outage" | "decided" | null;
    notStarted: number;
  };
}

/** The report on just the runs and the attempts that a command asked for. */
export async function resultOf(
  context: Context,
  results: BatchResult[],
  ledger: Ledger,
  options: VerdictOptions,
): Promise<RunResult> {
  const parts = batchesByBenchmark(results).map((batches) => {
    const [{ benchmark, tasks: planned, untilDecided }] = batches;
    const tasks = untilDecided?.chosenTasks ?? planned;
    const runs = batches.flatMap((batch) => runsOf(context, batch).map((run) => onlyAskedFor(run, batch)));
    // A leaderboard's score is over the whole set, whatever part of it was run.
    const isOverWholeSet = wholeSetScoreOf(context, benchmark) || options.ids || options.ignoreIds;
    return { benchmark, tasks, over: isOverWholeSet ? benchmark.tasks : tasks, runs };
  });
  const stops = results.flatMap(({ stopped }) => stopped ?? []);
  for (const { benchmark } of parts) markSuspects(context, benchmark);
  return {
    ...(await reportOnAll(context, parts, options)),
    spending: {
      budget: ledger.isLimited ? ledger.limit : null,
      spent: ledger.spent,
      stopped: stops.find((reason) => reason !== "decided") ?? stops[0] ?? null,
      notStarted: sum(results.map(({ notStarted }) => notStarted)),
    },
  };
}

/**
 * A batch's runs with all their attempts. A run whose `--fresh` is unfinished has only its new attempts, so that the
 * old ones meet no gate.
 */
export function runsOf(context: Context, batch: BatchResult): StoredRun[] {
  const { benchmark, runs, withheld, tasks, attemptsPerTask } = batch;
  const design = { taskHashes: tasks.map(hashOfTask), attemptsPerTask };
  const ids = new Set(runs.map(({ run }) => runId(run)));
  return storedRuns(context, benchmark)
    .filter(({ id }) => ids.has(id))
    .map((stored) => {
      const attempts = withheld.get(stored.id);
      return attempts ? { ...stored, attempts, openTasks: openTasksOf(design, attempts) } : stored;
    });
}

function onlyAskedFor(run: StoredRun, { tasks, attemptsPerTask }: BatchResult): StoredRun {
  const ids = new Set(tasks.map(({ id }) => id));
  const attempts = run.attempts.filter(({ task, number }) => ids.has(task) && number <= attemptsPerTask);
  return { ...run, attempts };
}
