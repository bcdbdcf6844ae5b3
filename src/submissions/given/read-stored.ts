import { currentRuns, type StoredRun, withoutJudges } from "../../benchmarks/stored-runs.ts";
import type { Context } from "../../context/context.ts";
import { UserError } from "../../domain/errors.ts";
import type { GivenRun } from "../../domain/given-run.ts";
import { hashOfTask } from "../../domain/task.ts";
import type { GivenRequest } from "./given-request.ts";

/** The stored work of the report's runs, to grade again or to put before another judge. `agents` chooses among them. */
export function readStored(
  context: Context,
  { benchmark, tasks, shared }: GivenRequest,
  agents: string[] | undefined,
): GivenRun[] {
  // Another harness's verdicts stand, and its files need not hold the submissions that they are about.
  const isGradedElsewhere = ({ run }: StoredRun) =>
    context.parts.formats.some(({ evaluation, logs }) => [evaluation?.name, logs?.name].includes(run.spec.scaffold));
  const runs = withoutJudges(currentRuns(context, benchmark)).filter(
    (stored) => !isGradedElsewhere(stored) && stored.attempts.some(({ work }) => work),
  );
  requireAgents(benchmark.name, runs, agents);

  const idsByHash = new Map(tasks.map((task) => [hashOfTask(task), task.id]));
  const chosen = runs.filter(({ run }) => agents?.includes(run.agent) ?? true);
  return chosen.map(({ run, attempts }) => ({
    run: { ...run, judge: shared.judge },
    attempts: attempts.flatMap(({ taskHash, number, work, grades }): GivenRun["attempts"] => {
      const taskId = idsByHash.get(taskHash);
      if (taskId === undefined) return [];
      if (work) return [{ taskId, number, source: { type: "stored-attempt", work } }];
      // A task that nothing was handed in for counts against the run under any judge.
      return grades.length > 0 ? [{ taskId, number, source: { type: "no-prediction" } }] : [];
    }),
  }));
}

function requireAgents(benchmark: string, runs: StoredRun[], agents: string[] | undefined): void {
  const known = [...new Set(runs.map(({ run }) => run.agent))];
  const unknown = agents?.find((agent) => !known.includes(agent));
  if (known.length > 0 && !unknown) return;
  const whose = unknown ? ` of "${unknown}"` : "";
  const next = known.length > 0 ? `Choose from: ${known.join(", ")}.` : "Run an agent first, or give --predictions.";
  throw new UserError("no-attempts", `"${benchmark}" has no attempts${whose} to judge.`, next);
}
