import { groupBy } from "../../src/common/grouping.ts";
import { mean } from "../../src/domain/metric.ts";
import type { AttemptReport, RunReport } from "../../src/report/document.ts";
import type { PageTask } from "../../src/report/page.ts";
import type { MarkedAttempt } from "../parts/mark.tsx";
import type { PageRoute } from "../route.ts";
import { isControl, type View } from "../screens/view.ts";

export interface Row {
  task: PageTask;
  /** For each run, its attempts. */
  cells: MarkedAttempt[][];
  /** The same for the agents alone, with only those that have ended. */
  agents: AttemptReport[][];
}

/** The mean score of each agent that has one. */
export function scoresIn({ agents }: Row): number[] {
  const means = agents.flatMap((attempts) => mean(attempts.flatMap(({ score }) => score ?? [])) ?? []);
  return means.map((score) => Number(score.toFixed(6)));
}

export const isUntried = ({ cells }: Row) => cells.every(({ length }) => length === 0);

const hasOutcome =
  (wanted: AttemptReport["outcome"]) =>
  ({ cells }: Row) =>
    cells.flat().some((entry) => "outcome" in entry && entry.outcome === wanted);

export const FILTERS = new Map<string, { label: string; holds(row: Row): boolean }>([
  ["", { label: "All", holds: () => true }],
  ["disagree", { label: "Agents disagree", holds: (row) => new Set(scoresIn(row)).size > 1 }],
  ["unsolved", { label: "Nobody passes", holds: (row) => Math.max(...scoresIn(row)) === 0 }],
  ["errors", { label: "Errors", holds: hasOutcome("error") }],
  ["unscored", { label: "Unscored", holds: hasOutcome("unscored") }],
  ["marked", { label: "Marked attempts", holds: ({ agents }) => agents.flat().some(({ marks }) => marks.length > 0) }],
  ["flagged", { label: "Flagged tasks", holds: ({ task }) => task.flags.length > 0 }],
]);

/** The two runs that the route compares, if it names two of these. */
export function chosenPair(runs: RunReport[], { first, second }: PageRoute): [RunReport, RunReport] | undefined {
  const [one, other] = [first, second].map((wanted) => runs.find(({ id }) => id === wanted));
  return one && other && one !== other ? [one, other] : undefined;
}

/** A row for each task, the untried ones last. Where two runs are chosen, it has only their cells. */
export function rowsOf({ page, benchmark, route }: View, ranked: RunReport[]): Row[] {
  const runs = chosenPair(ranked, route) ?? ranked;
  const ended = runs.map(({ attempts }) => groupBy(attempts, ({ task }) => task));
  const started = groupBy(page.started, ({ run, task }) => `${run} ${task}`);
  const rows = (page.tasks[benchmark.name] ?? []).map((task) => ({
    task,
    cells: runs.map(({ id }, at) => [...(ended[at]?.get(task.id) ?? []), ...(started.get(`${id} ${task.id}`) ?? [])]),
    agents: runs.flatMap((run, at) => (isControl(run) ? [] : [ended[at]?.get(task.id) ?? []])),
  }));
  return rows.sort((a, b) => Number(isUntried(a)) - Number(isUntried(b)));
}

/** Whether a row passes the route's filter and its search. */
export function isShownBy({ filter = "", search = "" }: PageRoute): (row: Row) => boolean {
  const wanted = search.trim().toLowerCase();
  return (row) => {
    const { id, title, tags, flags } = row.task;
    const isFound = [id, title, ...tags, ...flags].join(" ").toLowerCase().includes(wanted);
    return isFound && (FILTERS.get(filter)?.holds(row) ?? true);
  };
}
