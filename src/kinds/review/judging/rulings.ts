import { firstLine } from "../../../common/lines.ts";
import type { Ruling } from "../../../domain/block.ts";
import type { Grade } from "../../../domain/grade.ts";
import type { Judge } from "../../../domain/run.ts";
import type { Task } from "../../../domain/task.ts";
import type { ReviewKey } from "../key.ts";
import { gradeOf, type ReviewVerdict } from "./verdict.ts";

/** A person can say which point of a review finds each known problem. The arithmetic is then done again. */
export const rulings = {
  open({ key }: Task<ReviewKey>, { details }: Grade): Ruling[] {
    const { points = [], findings = [] } = (details ?? {}) as Partial<ReviewVerdict>;
    const choices = [
      { value: "", label: "None finds it" },
      ...points.map(({ id, text }) => ({ value: id, label: firstLine(text) })),
    ];
    return (points.length > 0 ? findings : []).map(({ hitBy }, index) => ({
      id: `${index + 1}`,
      choices,
      current: hitBy ?? "",
      question: `Which point finds problem ${index + 1}? ${firstLine(key.findings[index]?.summary ?? "")}`,
    }));
  },

  apply({ key }: Task<ReviewKey>, grade: Grade, answers: Record<string, string>, judge: Judge | undefined): Grade {
    const verdict = grade.details as ReviewVerdict;
    const findings = verdict.findings.map((finding, index) => ({
      ...finding,
      hitBy: (answers[index + 1] ?? finding.hitBy) || null,
    }));
    return gradeOf(grade.grader, key, { ...verdict, findings }, judge?.options.paper === true);
  },
};
