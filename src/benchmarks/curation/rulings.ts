import { groupBy } from "../../common/grouping.ts";
import { hashData } from "../../common/hash.ts";
import type { Attempt } from "../../domain/attempt.ts";
import type { Grade } from "../../domain/grade.ts";
import { decisionOf, type Label, votesOn } from "../../domain/label.ts";
import type { Run } from "../../domain/run.ts";
import { hashOfTask, type Task } from "../../domain/task.ts";
import type { Kind } from "../../kinds/kind.ts";
import type { RunAttempts } from "../../report/score-runs.ts";

/** The prefix of the subject of each ruling on an attempt. A ruling applies to one verdict of one judge, in any run. */
export function rulingPrefix({ judge }: Run, { work, grades: [grade] }: Attempt): string {
  return `${hashData([work?.submission ?? null, judge?.name ?? null, grade?.details ?? null])} `;
}

/** By the hash of their task, the labels of one sort that people agree on. */
function settledLabels(labels: Label[], wanted: Label["sort"]): Map<string, Label[]> {
  const settled = [...votesOn(labels.filter(({ sort }) => sort === wanted)).values()].flatMap((votes) => {
    const decided = decisionOf(votes);
    return typeof decided === "object" ? decided : [];
  });
  return groupBy(settled, ({ taskHash }) => taskHash);
}

/** Returns a function that gives the findings which people have added to a task's key. */
export function addedFindings(labels: Label[]): (taskHash: string) => Label[] {
  const byTask = settledLabels(labels, "finding");
  return (taskHash) => (byTask.get(taskHash) ?? []).filter(({ value }) => value === "accept");
}

/** A grade against the key with people's findings in it. The reference was written before them, and stays as it is. */
export function withFindings(kind: Kind, task: Task, run: Run, grade: Grade, added: Label[]): Grade {
  if (added.length === 0 || run.spec.scaffold === "gold") return grade;
  const findings = added.map(({ subject }) => subject);
  return kind.rulings?.findings?.add(task, grade, findings, run.judge) ?? grade;
}

/** The runs with each key and verdict as people have settled it. A label that is in dispute changes nothing. */
export function withRulings<Stored extends RunAttempts>(
  kind: Kind,
  tasks: Task[],
  runs: Stored[],
  labels: Label[],
): Stored[] {
  const { rulings } = kind;
  if (!rulings || !labels.some(({ sort }) => sort === "ruling" || sort === "finding")) return runs;
  const labelsByTask = settledLabels(labels, "ruling");
  const addedTo = addedFindings(labels);
  const tasksByHash = new Map(tasks.map((task) => [hashOfTask(task), task]));

  const overrule = (run: Run, attempt: RunAttempts["attempts"][number]) => {
    const task = tasksByHash.get(attempt.taskHash);
    const taskLabels = labelsByTask.get(attempt.taskHash) ?? [];
    const added = addedTo(attempt.taskHash);
    const [judged] = attempt.grades;
    if (!task || !judged || taskLabels.length + added.length === 0) return attempt;
    const grade = withFindings(kind, task, run, judged, added);
    const prefix = rulingPrefix(run, attempt);
    const changes = rulings.open(task, grade).flatMap(({ id, current, choices }) => {
      const label = taskLabels.find(({ subject }) => subject === prefix + id);
      if (!label || label.value === current) return [];
      return choices.some(({ value }) => value === label.value) ? { id, label } : [];
    });
    if (changes.length === 0 && grade === judged) return attempt;
    const answers = Object.fromEntries(changes.map(({ id, label }) => [id, label.value]));
    const ruled = changes.length > 0 ? rulings.apply(task, grade, answers, run.judge) : grade;
    const notes = [
      ...ruled.notes,
      ...added.map(({ person, reason }) => `${person} added a finding to the key: ${reason}`),
      ...changes.map(({ label }) => `${label.person} overruled the judge: ${label.reason}`),
    ];
    return { ...attempt, grades: [{ ...judged, ...ruled, notes }], judged: judged.score };
  };
  return runs.map((stored) => ({
    ...stored,
    attempts: stored.attempts.map((attempt) => overrule(stored.run, attempt)),
  }));
}
