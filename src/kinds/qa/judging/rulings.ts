import { percent } from "../../../common/words.ts";
import type { Ruling } from "../../../domain/block.ts";
import type { Grade } from "../../../domain/grade.ts";
import type { Task } from "../../../domain/task.ts";
import type { QaKey } from "../key.ts";
import { reasonForScore } from "./judges.ts";

/** A person can give an answer another score. The judge's five dimensions stay as they were. */
export const rulings = {
  open(_task: Task<QaKey>, { score }: Grade): Ruling[] {
    const scores = [...new Set([0, 0.25, 0.5, 0.75, 1, score])].sort((a, b) => a - b);
    const choices = scores.map((value) => ({ value: `${value}`, label: percent(value) }));
    return [{ id: "score", question: "What does this answer score?", choices, current: `${score}` }];
  },
  apply(_task: Task<QaKey>, { atMost: _, ...grade }: Grade, answers: Record<string, string>): Grade {
    const score = Number(answers.score);
    return { ...grade, score, reason: reasonForScore(score), counts: { ...grade.counts, score } };
  },
};
