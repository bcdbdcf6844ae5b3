import { currentRuns, placeInReport, withoutJudges } from "../benchmarks/stored-runs.ts";
import { hashData } from "../common/hash.ts";
import type { Context } from "../context/context.ts";
import { type Run, runId } from "../domain/run.ts";
import { batchesByBenchmark, type RunPlan } from "../pipeline/run/plan.ts";

/** What can make an agent another one under the same name, by the words that tell the user of it. */
const DIFFERENCES: Record<string, (run: Run) => unknown> = {
  "another version": ({ spec }) => [spec.version, spec.model?.version],
  "another model, endpoint or model setting": ({ spec }) => ({ ...spec.model, version: undefined }),
  "other limits": ({ spec, limits }) => [limits, spec.allowance],
  "other hosts": ({ spec }) => [spec.hosts],
  "other files, prompts, arguments or variables": ({ spec }) => [spec.files, spec.options],
  "other drafts": ({ spec }) => [spec.drafts],
};

/** Tells the user where a run starts anew under a name that has attempts, since those will be paid for again. */
export function noteReplacedRuns(context: Context, plan: RunPlan): void {
  for (const [{ benchmark, runs }] of batchesByBenchmark(plan.batches)) {
    for (const earlier of withoutJudges(currentRuns(context, benchmark))) {
      const successor = runs.find(({ run }) => placeInReport(run) === placeInReport(earlier.run))?.run;
      if (!successor || context.store.attempts(runId(successor)).length > 0) continue;
      const differences = differencesBetween(earlier.run, successor);
      if (differences.length === 0) continue;
      const text = `"${successor.agent}" ran before with ${differences.join(" and ")}, so it starts anew. The report will show the new run. The earlier run is kept: run its command again to bring it back.`;
      context.progress({ type: "note", text });
    }
  }
}

function differencesBetween(earlier: Run, later: Run): string[] {
  return Object.entries(DIFFERENCES)
    .filter(([, partOf]) => hashData(partOf(earlier)) !== hashData(partOf(later)))
    .map(([words]) => words);
}
