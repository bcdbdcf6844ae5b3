import { hashData } from "../../../common/hash.ts";
import { firstLine } from "../../../common/lines.ts";
import type { Ruling } from "../../../domain/block.ts";
import type { Grade } from "../../../domain/grade.ts";
import type { Judge } from "../../../domain/run.ts";
import type { Task } from "../../../domain/task.ts";
import { isTwin, type ReviewKey } from "../key.ts";
import { withAddedFindings } from "./added-findings.ts";
import { gradeVerdict } from "./grade-verdict.ts";
import { resolvePath } from "./match-places.ts";
import { readPlaced } from "./placed-text.ts";
import { isRight, type ReviewVerdict } from "./verdict.ts";

/** An added finding is known by its words, since others may come and go before it. */
const idOf = ({ added }: ReviewVerdict["findings"][number], index: number) =>
  added ? hashData(added).slice(0, 12) : `${index + 1}`;

const isPaper = (judge: Judge | undefined) => judge?.options.paper === true;

/**
 * A person can say which point of a review finds each known problem, and that a finding outside the key is true. The
 * arithmetic is then done again.
 */
export const rulings = {
  open({ key }: Task<ReviewKey>, { details }: Grade): Ruling[] {
    const { points = [], findings = [] } = (details ?? {}) as Partial<ReviewVerdict>;
    const choices = [
      { value: "", label: "None finds it" },
      ...points.map(({ id, text }) => ({ value: id, label: firstLine(text) })),
    ];
    return (points.length > 0 && !isTwin(key) ? findings : []).map((finding, index) => ({
      id: idOf(finding, index),
      choices,
      current: finding.hitBy ?? "",
      question: `Which point finds problem ${index + 1}? ${firstLine(finding.added ?? key.findings[index]?.summary ?? "")}`,
    }));
  },

  apply({ key }: Task<ReviewKey>, grade: Grade, answers: Record<string, string>, judge: Judge | undefined): Grade {
    const verdict = grade.details as ReviewVerdict;
    const findings = verdict.findings.map((finding, index) => ({
      ...finding,
      hitBy: (answers[idOf(finding, index)] ?? finding.hitBy) || null,
    }));
    return gradeVerdict(grade.grader, key, { ...verdict, findings }, isPaper(judge));
  },

  findings: {
    offered({ key }: Task<ReviewKey>, { details }: Grade): string[] {
      const verdict = details as ReviewVerdict | undefined;
      if (!verdict || isTwin(key)) return [];
      const unmatched = verdict.points.filter((point) => !isRight(verdict, point));
      const remarks = [...unmatched, ...(verdict.noise ?? []).filter(({ sort }) => sort !== "praise")];
      return [...new Set(remarks.map(({ text }) => text.trim()))];
    },

    flawOf({ key }: Task<ReviewKey>, finding: string): string | undefined {
      if (isTwin(key)) return "on a repaired twin only its one defect counts, so name the original";
      const { place } = readPlaced(finding);
      if (!place || place.startLine < 1) return "write it as PATH:LINE: TEXT";
      const isChanged = key.paths.includes(resolvePath(place.path, key.paths));
      return isChanged ? undefined : `the change does not touch ${place.path}`;
    },

    add({ key }: Task<ReviewKey>, grade: Grade, findings: string[], judge: Judge | undefined): Grade {
      const verdict = grade.details as ReviewVerdict | undefined;
      // The paper's figures rest on the paper's keys.
      if (!verdict || isTwin(key) || isPaper(judge)) return grade;
      return gradeVerdict(grade.grader, key, withAddedFindings(verdict, findings, key.paths), false);
    },
  },
};
