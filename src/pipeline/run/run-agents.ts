import { memo } from "../../common/memo.ts";
import { dollars } from "../../common/words.ts";
import { type Attempt, attemptNumbers } from "../../domain/attempt.ts";
import { isControl } from "../../domain/run.ts";
import { hashOfTask, type Task } from "../../domain/task.ts";
import { sumCosts } from "../../domain/usage.ts";
import type { Kind } from "../../kinds/kind.ts";
import { attemptRecorder } from "../../store/record-attempt.ts";
import { isRecoverable } from "../dispatcher.ts";
import type { Pipeline } from "../pipeline.ts";
import type { Entrant, Turn } from "./entrants.ts";
import { followCalls } from "./follow-calls.ts";
import type { FreshAttempts } from "./fresh-attempts.ts";
import { Grading } from "./grading.ts";
import { marksOf } from "./marks.ts";
import { type BudgetClaim, Pacer } from "./pacer.ts";

export interface Ran {
  /** The ids of the entrants' runs. */
  ids: string[];
  /** Why it ended before its last attempt, if it did. */
  stopped: Pacer["stopped"];
  notStarted: number;
}

/**
 * Runs and grades each entrant on each task, under the one judge that they share. It goes task by task, and through all tasks before any second attempt,
 * so that whatever was finished when it stops is the same tasks for all.
 */
export async function runAgents(
  pipeline: Pipeline,
  kind: Kind,
  tasks: Task[],
  entrants: Entrant[],
  { attempts, fresh }: { attempts: number; fresh?: FreshAttempts | undefined },
): Promise<Ran> {
  const { store, dispatcher, progress } = pipeline;
  const runs = entrants.map((entrant) => ({
    entrant,
    id: store.saveRun(entrant.run),
    record: attemptRecorder(store, entrant.run),
  }));
  const numbers = attemptNumbers(attempts);
  const rounds = numbers.flatMap((number) => tasks.map((task) => ({ task, number })));
  const turns = rounds.flatMap((round) =>
    runs.flatMap((run) => (run.entrant.passesOver?.(round.task, round.number) ? [] : { ...run, round })),
  );
  const judge = entrants[0]?.run.judge;
  const grading = new Grading(pipeline, kind, judge, fresh?.redo === "grades");
  const follow = followCalls(progress);
  const pacer = new Pacer(pipeline.ledger, pipeline.signal);
  const judged = new Map(entrants.map((entrant) => [entrant, new Set<string>()]));
  for (const { entrant, id } of runs) {
    const stored = store.attempts(id);
    for (const attempt of stored) pacer.learn(entrant, attempt);
    for (const attempt of fresh?.madeBefore(entrant.run) ?? stored) {
      if (attempt.grades.length > 0) judged.get(entrant)?.add(`${attempt.task} ${attempt.number}`);
    }
  }
  // Undefined for an entrant that never costs anything.
  const isToDo = (entrant: Entrant, task: Task, number: number) =>
    judge?.model && !entrant.passesOver?.(task, number)
      ? entrant.isToDo?.(task, number) || !judged.get(entrant)?.has(`${task.id} ${number}`)
      : entrant.isToDo?.(task, number);
  const admitted = new Map<object, Promise<BudgetClaim[] | undefined>>();
  let notStarted = 0;

  progress({ type: "stage", label: "Running and grading", total: turns.length });
  await dispatcher.each(turns, async ({ entrant, record, round }) => {
    const { task, number } = round;
    const claims = await memo(admitted, round, () => pacer.admit(entrants.filter((one) => isToDo(one, task, number))));
    if (!claims && isToDo(entrant, task, number) !== false) {
      if (isToDo(entrant, task, number)) notStarted++;
      return;
    }
    const claim = claims?.find((one) => one.entrant === entrant) ?? { entrant, spent: 0 };
    try {
      const onEvent = follow((cost) => (claim.spent += cost));
      const salt = fresh?.saltOf(entrant.run, task, number);
      const jobs = salt === undefined ? undefined : { salt, keys: new Set<string>() };
      const { attempt, cached } = await attemptOne(pipeline, grading, claim, { task, number, onEvent, fresh: jobs });
      attempt.marks = isControl(entrant.run.spec.scaffold) ? [] : await marksOf(attempt, task, kind, store.blobs);
      if (jobs) fresh?.save(entrant.run, attempt, jobs);
      else record(attempt);
      if (!cached) pacer.noteEnd(entrant, attempt);
      const outcome =
        attempt.grades[0]?.reason ?? `${attempt.error?.isUnscored ? "unscored" : "error"} (${attempt.error?.code})`;
      const isPriced = sumCosts(attempt.work?.usage ?? []) !== null;
      const cost = claim.spent > 0 && isPriced ? `, ${dollars(claim.spent)}` : "";
      progress({ type: "step", text: `${task.id} ${outcome}${cost}: ${entrant.run.agent}`, advance: true, cached });
    } finally {
      pacer.release(claim);
    }
  });
  progress({ type: "stage-end" });
  const isCutShort = notStarted > 0 || pacer.stopped === "budget";
  return { ids: runs.map(({ id }) => id), stopped: isCutShort ? pacer.stopped : undefined, notStarted };
}

async function attemptOne({ store }: Pipeline, grading: Grading, claim: BudgetClaim, turn: Omit<Turn, "first">) {
  const { task, number } = turn;
  const { entrant } = claim;
  const attempt: Attempt = { task: task.id, taskHash: hashOfTask(task), number, work: null, grades: [], error: null };
  if (entrant.lacks?.(task)) return { attempt: { ...attempt, grades: [grading.ofNothing(task)] }, cached: true };
  try {
    const work = await entrant.work({ ...turn, first: () => grading.checkGold(task) });
    attempt.work = work.result;
    const graded = entrant.gradeOf
      ? { result: await entrant.gradeOf(task), cached: true }
      : await grading.grade(task, work.result.submission, number, () => turn.onEvent, turn.fresh);
    attempt.grades.push(graded.result);
    return { attempt, cached: work.cached && graded.cached };
  } catch (error) {
    if (!isRecoverable(error)) throw error;
    attempt.error = {
      code: error.code,
      message: error.message,
      log: await store.blobs.put(error.log),
      spent: claim.spent,
      ...(attempt.work && entrant.run.judge && { isUnscored: true }),
    };
    return { attempt, cached: false };
  }
}
