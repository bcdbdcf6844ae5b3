import type { Grade } from "../../../domain/grade.ts";
import { type Finding, isTwin, type ReviewKey } from "../key.ts";
import { pairGrade } from "../twins/grade.ts";
import { gradeOf, type ReviewVerdict } from "./verdict.ts";

/** Grades a verdict on any task. The paper has no twins, so under its protocol they add to no metric. */
export function gradeVerdict(grader: string, key: ReviewKey, verdict: ReviewVerdict, paper: boolean): Grade {
  const fullKey = { ...key, findings: [...key.findings, ...addedIn(verdict)] };
  const grade = pairGrade(fullKey, verdict, (counted) => gradeOf(grader, fullKey, counted, paper));
  return paper && isTwin(key) ? { ...grade, counts: {} } : grade;
}

/** The findings that people added, as the key would hold them. */
function addedIn({ findings }: ReviewVerdict): Finding[] {
  const unknown = { type: null, places: [], snippet: "", commit: "", raised: { at: "", comment: "" }, mended: null };
  return findings.flatMap(({ added }) => (added ? { ...unknown, summary: added } : []));
}
