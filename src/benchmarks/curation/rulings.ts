import { groupBy } from "../../common/grouping.ts";
import { hashData } from "../../common/hash.ts";
import type { Attempt } from "../../domain/attempt.ts";
import { decisionOf, type Label, votesOn } from "../../domain/label.ts";
import type { Run } from "../../domain/run.ts";
import { hashOfTask, type Task } from "../../domain/task.ts";
import type { Kind } from "../../kinds/kind.ts";
import type { RunAttempts } from "../../report/score-runs.ts";

/** The prefix of the subject of each ruling on an attempt. A ruling applies to one verdict of one judge, in any run. */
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
  const { rulings } = kind;
  if (!rulings || settled.length === 0) return runs;
  const labelsByTask = groupBy(settled, ({ taskHash }) => taskHash);
  const tasksByHash = new Map(tasks.map((task) => [hashOfTask(task), task]));

  const overrule = (run: Run, attempt: RunAttempts["attempts"][number]) => {
    const task = tasksByHash.get(attempt.taskHash);
    const taskLabels = labelsByTask.get(attempt.taskHash);
    const [grade] = attempt.grades;
    if (!task || !grade || !taskLabels) return attempt;
    const prefix = rulingPrefix(run, attempt);
    const changes = rulings.open(task, grade).flatMap(({ id, current, choices }) => {
      const label = taskLabels.find(({ subject }) => subject === prefix + id);
      if (!label || label.value === current) return [];
      return choices.some(({ value }) => value === label.value) ? { id, label } : [];
    });
    if (changes.length === 0) return attempt;
    const answers = Object.fromEntries(changes.map(({ id, label }) => [id, label.value]));
    const ruled = rulings.apply(task, grade, answers, run.judge);
    const reasons = changes.map(({ label }) => `${label.person} overruled the judge: ${label.reason}`);
    return { ...attempt, grades: [{ ...grade, ...ruled, notes: [...ruled.notes, ...reasons] }], judged: grade.score };
  };
  return runs.map((stored) => ({
    ...stored,
    attempts: stored.attempts.map((attempt) => overrule(stored.run, attempt)),
  }));
}
