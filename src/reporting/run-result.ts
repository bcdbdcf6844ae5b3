import { groupBy } from "../common/memo.ts";
import type { Context } from "../context/context.ts";
import type { Ledger } from "../models/ledger.ts";
import type { Entered, RunResult } from "../operations/enter.ts";
import { type ReportOptions, reportOnAll } from "../operations/report.ts";

/** The report on just that work. */
export async function resultOf(
  context: Context,
  results: Entered[],
  ledger: Ledger,
  options: ReportOptions,
): Promise<RunResult> {
  const parts = [...groupBy(results, ({ benchmark }) => `${benchmark.version} ${benchmark.name}`).values()].map(
    (own) => {
      const { benchmark, tasks } = own[0] as Entered;
      const asked = new Set(tasks.map(({ id }) => id));
      const runs = own.flatMap((entered) =>
        entered.runs.map((stored) => ({
          ...stored,
          attempts: stored.attempts.filter(({ task, number }) => asked.has(task) && number <= entered.attempts),
        })),
      );
      // A leaderboard's score is over the whole set, whatever part of it was run.
      const over = benchmark.variant || options.ids || options.ignoreIds ? benchmark.tasks : tasks;
      return { benchmark, tasks, over, runs };
    },
  );
  return {
    ...(await reportOnAll(context, parts, options)),
    spending: {
      budget: ledger.isLimited ? ledger.limit : null,
      spent: ledger.spent,
      stopped: results.find(({ stopped }) => stopped)?.stopped ?? null,
      notStarted: results.reduce((sum, { notStarted }) => sum + notStarted, 0),
    },
  };
}
