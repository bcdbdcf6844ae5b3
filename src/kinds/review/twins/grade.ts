import type { Grade } from "../../../domain/grade.ts";
import { type Metric, ratio } from "../../../domain/metric.ts";
import { pairMetric, withoutHalfPairs } from "../../../domain/pairs.ts";
import type { Task } from "../../../domain/task.ts";
import { isFound, isRight, type ReviewVerdict } from "../judging/verdict.ts";
import type { ReviewKey } from "../key.ts";

/** The share of the pairs in which a review objects to the defect in the faulty change, and not in its twin. */
export const PAIR_METRIC: Metric = {
  ...pairMetric("pairs"),
  meaning: "it flags a defect, and not the same change with the defect fixed",
  // A reviewer that objects at random gets as many pairs the wrong way round as it passes.
  blind: ({ pairsFailedTwice = 0, pairs = 0 }) => ratio(pairsFailedTwice, pairs),
  decides(tasks, judge) {
    const hasPairs = withoutHalfPairs(tasks).some(({ pair }) => pair !== undefined);
    return hasPairs && !judge?.model && !judge?.options.paper;
  },
};

/** The task as a judge is to see it. The judge also looks for the doubted problems, and in a twin for the repaired one. */
export function judgedTask(task: Task<ReviewKey>): Task<ReviewKey> {
  const { findings, doubted = [], repaired } = task.key;
  return { ...task, key: { ...task.key, findings: repaired ? [repaired] : [...findings, ...doubted] } };
}

/** Grades a verdict on `judgedTask`, or one that an earlier grade stored. `gradeOf` does the usual counting. */
export function pairGrade(key: ReviewKey, verdict: ReviewVerdict, gradeOf: (counted: ReviewVerdict) => Grade): Grade {
  if (key.repaired) return twinGrade(verdict, gradeOf);
  const counted = withoutDoubted(verdict, key.findings.length);
  const grade = gradeOf(counted);
  const twinned = key.twinned === undefined ? undefined : counted.findings[key.twinned];
  if (!twinned) return grade;
  return { ...grade, counts: { ...grade.counts, sidePassed: Number(isFound(counted, twinned)) } };
}

function withoutDoubted(verdict: ReviewVerdict, known: number): ReviewVerdict {
  const counted = { ...verdict, findings: verdict.findings.slice(0, known) };
  const points = verdict.points.filter((point) => isRight(counted, point) || !isRight(verdict, point));
  return { ...counted, points };
}

/** Only a point on the repaired problem is a false alarm. A twin is neither faulty nor clean as a whole change. */
function twinGrade(verdict: ReviewVerdict, gradeOf: (counted: ReviewVerdict) => Grade): Grade {
  const isStored = verdict.findings.length === 0;
  const alarms = isStored ? verdict.points : verdict.points.filter((point) => isRight(verdict, point));
  const grade = gradeOf({ ...verdict, points: alarms, findings: [] });
  const sidePassed = Number(alarms.length === 0 && verdict.flaw !== "missing");
  const others = verdict.points.length - alarms.length;
  const notes = others > 0 ? ["This is a repaired twin, so points on anything but the repair count neither way."] : [];
  return { ...grade, counts: { points: alarms.length, sidePassed }, notes: [...grade.notes, ...notes] };
}
