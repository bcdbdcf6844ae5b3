import type { Counts } from "../../../domain/grade.ts";
import { column } from "../../../domain/table.ts";
import type { ScoredRun } from "../../../report/document.ts";
import { addCounts, countsByTask, type Scored } from "../../../report/estimate.ts";
import { emptyVerdict, type ReviewVerdict } from "../judging/verdict.ts";
import type { ReviewKey } from "../key.ts";

export const { text, number, share } = column;

export const AGENT = { agent: text("agent") };
export const POINT_COLUMNS = { precision: share("precision"), recall: share("recall"), f1: share("f1") };

/** Keys and verdicts were checked when they were stored. */
export const keyOf = ({ task }: Pick<Scored, "task">) => task.key as ReviewKey;
export const storedVerdict = (attempt: Scored) =>
  (attempt.grade.details as ReviewVerdict | undefined) ?? emptyVerdict(keyOf(attempt), true);
export const isPaper = ({ run }: ScoredRun) => run.judge?.options.paper === true;

/** Sums counts over tasks, each task's attempts averaged. `count` gives an attempt's counts in place of its grade's. */
export function sumCounts(scored: Scored[], count?: (verdict: ReviewVerdict, attempt: Scored) => Counts): Counts {
  const recounted = count
    ? scored.map((attempt) => ({
        ...attempt,
        grade: { ...attempt.grade, counts: count(storedVerdict(attempt), attempt) },
      }))
    : scored;
  return addCounts(countsByTask(recounted).map(({ counts }) => counts));
}

export function ratioOrNull(part: number | undefined, whole: number | undefined): number | null {
  return whole ? (part ?? 0) / whole : null;
}
