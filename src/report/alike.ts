import { groupBy } from "../common/memo.ts";
import type { Scored } from "./estimate.ts";

/** Ids of tasks. One that nobody passes may be unfair, and one that all pass may be weak or leaky. */
export interface Alike {
  allPass: string[];
  nonePass: string[];
}

/** Among the tasks that each of at least two agents was graded on. */
export function alikeTasks(agents: Scored[][]): Alike {
  const byTask = groupBy(
    agents.flatMap((scored, agent) => scored.map(({ task, grade: { score } }) => ({ id: task.id, agent, score }))),
    ({ id }) => id,
  );
  const shared = [...byTask].filter(
    ([, own]) => new Set(own.map(({ agent }) => agent)).size === Math.max(2, agents.length),
  );
  const scoring = (wanted: number) =>
    shared.flatMap(([id, own]) => (own.every(({ score }) => score === wanted) ? id : []));
  return { allPass: scoring(1), nonePass: scoring(0) };
}
