import { currentRuns, placeInReport, withoutJudges } from "../benchmarks/stored-runs.ts";
import type { Context } from "../context/context.ts";
import { runId } from "../domain/run.ts";
import { setupChanges } from "../domain/setup-changes.ts";
import { batchesByBenchmark, type RunPlan } from "../pipeline/run/plan.ts";
import { shortId } from "../report/names.ts";

/** Tells the user where a run starts anew under a name that has attempts, since those will be paid for again. */
export function noteReplacedRuns(context: Context, plan: RunPlan): void {
  for (const [{ benchmark, runs }] of batchesByBenchmark(plan.batches)) {
    for (const earlier of withoutJudges(currentRuns(context, benchmark))) {
      const successor = runs.find(({ run }) => placeInReport(run) === placeInReport(earlier.run))?.run;
      if (!successor || context.store.attempts(runId(successor)).length > 0) continue;
      const differences = setupChanges(earlier.run, successor).map(({ what }) => what);
      if (differences.length === 0) continue;
      const text = `"${successor.agent}" ran before with ${differences.join(" and ")}, so it starts anew. The report will show the new run. The earlier run is kept. See it with \`repotrial report --agent ${shortId(earlier.run)}\`.`;
      context.progress({ type: "note", text });
    }
  }
}
