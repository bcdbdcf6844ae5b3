import { withBaselines } from "../benchmarks/choose-runs.ts";
import type { ChosenTasks } from "../benchmarks/choose-tasks.ts";
import { labelsOn } from "../benchmarks/curation/match-labels.ts";
import { withRulings } from "../benchmarks/curation/rulings.ts";
import type { StoredRun } from "../benchmarks/stored-runs.ts";
import type { Context } from "../context/context.ts";
import type { JudgeCheck } from "../domain/judge-check.ts";
import { named } from "../domain/named.ts";
import type { Judge } from "../domain/run.ts";
import type { Task } from "../domain/task.ts";
import type { Kind } from "../kinds/kind.ts";
import { storedJudgeCheck } from "../pipeline/run/check-judge.ts";

/** All that a verdict and its gates rest on, for one benchmark or for a pool of them. */
export interface Evidence {
  name: string;
  kind: Kind;
  tasks: Task[];
  /** With their baselines, and with each verdict as people have settled it. */
  runs: StoredRun[];
  judgeCheckOf(judge: Judge): JudgeCheck | undefined;
}

/** `stored` is every run of the benchmark, if the caller has read them. */
export function evidenceOf(
  context: Context,
  chosen: ChosenTasks,
  runs: StoredRun[],
  baseline: string | undefined,
  stored?: StoredRun[],
): Evidence {
  const { benchmark, tasks } = chosen;
  const kind = named(context.parts.kinds, benchmark.kind, "kind");
  const all = withBaselines(context, chosen, runs, baseline, stored);
  return {
    name: benchmark.name,
    kind,
    tasks,
    runs: withRulings(kind, tasks, all, labelsOn(context, benchmark)),
    judgeCheckOf: (judge) => storedJudgeCheck(context.store, benchmark.name, judge),
  };
}
