import { groupBy } from "../common/grouping.ts";
import type { Scored } from "./estimate.ts";

/**
 * The ids of tasks on which all agents do the same. One that none passes may be unfair, and one that all pass may be
 * weak or leaky.
 */
export interface UnanimousTasks {
  allPass: string[];
  nonePass: string[];
}

/** Only the tasks that every agent was graded on count, and there must be at least two agents. */
export function unanimousTasks(agents: Scored[][]): UnanimousTasks {
  const byTask = groupBy(
    agents.flatMap((scored, agent) => scored.map(({ task, grade: { score } }) => ({ id: task.id, agent, score }))),
    ({ id }) => id,
  );
  const shared = [...byTask].filter(
    ([, results]) => new Set(results.map(({ agent }) => agent)).size === Math.max(2, agents.length),
  );
  const scoring = (wanted: number) =>
    shared.flatMap(([id, results]) => (results.every(({ score }) => score === wanted) ? id : []));
  return { allPass: scoring(1), nonePass: scoring(0) };
}
