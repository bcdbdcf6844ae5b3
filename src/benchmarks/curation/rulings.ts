import { hashData } from "../../common/hash.ts";
import { groupBy } from "../../common/memo.ts";
import type { Attempt } from "../../domain/attempt.ts";
import { decisionOf, type Label, votesOn } from "../../domain/label.ts";
import type { Run } from "../../domain/run.ts";
import { hashOfTask, type Task } from "../../domain/task.ts";
import type { Kind } from "../../kinds/kind.ts";
import type { RunAttempts } from "../../report/report.ts";

/** The start of the subjects of rulings on an attempt. They hold for one verdict of one judge, wherever it stands. */
export function rulingPrefix({ judge }: Run, { work, grades: [grade] }: Attempt): string {
  return `${hashData([work?.submission ?? null, judge?.name ?? null, grade?.details ?? null])} `;
}

/** The runs with each verdict as people have settled it. A ruling that is in dispute changes nothing. */
export function withRulings<Stored extends RunAttempts>(
  kind: Kind,
  tasks: Task[],
  runs: Stored[],
  labels: Label[],
): Stored[] {
  const settled = [...votesOn(labels.filter(({ sort }) => sort === "ruling")).values()].flatMap((votes) => {
    const decided = decisionOf(votes);
    return typeof decided === "object" ? decided : [];
  });
  const { rulings: way } = kind;
  if (!way || settled.length === 0) return runs;
  const byTask = groupBy(settled, ({ taskHash }) => taskHash);
  const taskOf = new Map(tasks.map((task) => [hashOfTask(task), task]));
  return runs.map((stored) => ({
    ...stored,
    attempts: stored.attempts.map((attempt) => {
      const task = taskOf.get(attempt.taskHash);
      const [grade] = attempt.grades;
      const all = byTask.get(attempt.taskHash);
      if (!task || !grade || !all) return attempt;
      const prefix = rulingPrefix(stored.run, attempt);
      const open = way.open(task, grade);
      const own = open.flatMap(({ id, current, choices }) => {
        const label = all.find(({ subject }) => subject === prefix + id);
        return label && label.value !== current && choices.some(({ value }) => value === label.value)
          ? { id, label }
          : [];
      });
      if (own.length === 0) return attempt;
      const ruled = way.apply(
        task,
        grade,
        Object.fromEntries(own.map(({ id, label }) => [id, label.value])),
        stored.run.judge,
      );
      const notes = [...ruled.notes, ...own.map(({ label }) => `${label.person} overruled the judge: ${label.reason}`)];
      return { ...attempt, grades: [{ ...grade, ...ruled, notes }], judged: grade.score };
    }),
  }));
}
