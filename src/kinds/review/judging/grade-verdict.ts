import type { Grade } from "../../../domain/grade.ts";
import { isTwin, type ReviewKey } from "../key.ts";
import { pairGrade } from "../twins/grade.ts";
import { gradeOf, type ReviewVerdict } from "./verdict.ts";

/** Grades a verdict on any task. The paper has no twins, so under its protocol they add to no metric. */
export function gradeVerdict(grader: string, key: ReviewKey, verdict: ReviewVerdict, paper: boolean): Grade {
  const grade = pairGrade(key, verdict, (counted) => gradeOf(grader, key, counted, paper));
  return paper && isTwin(key) ? { ...grade, counts: {} } : grade;
}
