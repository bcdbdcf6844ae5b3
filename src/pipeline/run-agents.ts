import type { Attempt } from "../core/attempt.ts";
import { hashData } from "../core/hash.ts";
import { memo } from "../core/memo.ts";
import type { Task } from "../core/task.ts";
import { sumCosts } from "../core/usage.ts";
import { dollars } from "../core/words.ts";
import type { Kind } from "../kinds/kind.ts";
import { isPassing } from "./dispatcher.ts";
import type { Entrant } from "./entrants.ts";
import { Grading } from "./grading.ts";
import { type Claim, Pacer } from "./pacer.ts";
import type { Pipeline } from "./pipeline.ts";

export interface Ran {
  /** The ids of the entrants' runs. */
  ids: string[];
  /** Why it ended before its last attempt, if it did. */
  stopped: Pacer["stopped"];
  notStarted: number;
}

/**
 * Runs and grades each entrant on each task. It goes task by task, and through all tasks before any second attempt,
 * so that whatever was finished when it stops is the same tasks for all.
 */
export async function runAgents(
  pipeline: Pipeline,
  kind: Kind,
  tasks: Task[],
  entrants: Entrant[],
  attempts: number,
): Promise<Ran> {
  const { store, dispatcher, progress } = pipeline;
  const runs = entrants.map((entrant) => ({ entrant, id: store.saveRun(entrant.run) }));
  const numbers = Array.from({ length: attempts }, (_, index) => index + 1);
  const rounds = numbers.flatMap((number) => tasks.map((task) => ({ task, number })));
  const turns = rounds.flatMap((round) => runs.map((run) => ({ ...run, round })));
  const grading = new Grading(pipeline, kind);
  const pacer = new Pacer(pipeline.ledger, pipeline.signal);
  for (const { entrant, id } of runs) for (const attempt of store.attempts(id)) pacer.learn(entrant, attempt);
  const admitted = new Map<object, Promise<Claim[] | undefined>>();
  let notStarted = 0;

  progress({ type: "stage", label: "Running and grading", total: turns.length });
  await dispatcher.each(turns, async ({ entrant, id, round }) => {
    const { task, number } = round;
    const claims = await memo(admitted, round, () => pacer.admit(entrants.filter((one) => one.isToDo?.(task, number))));
    if (!claims && (entrant.isToDo?.(task, number) ?? true)) {
      if (entrant.isToDo) notStarted++;
      return;
    }
    const claim = claims?.find((one) => one.entrant === entrant) ?? { entrant, spent: 0 };
    try {
      const { attempt, cached } = await attemptOne(pipeline, grading, claim, task, number);
      store.saveAttempt(id, attempt);
      if (!cached) pacer.noteEnd(entrant, attempt);
      const outcome = attempt.grades[0]?.reason ?? `error (${attempt.error?.code})`;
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

async function attemptOne({ store }: Pipeline, grading: Grading, claim: Claim, task: Task, number: number) {
  const { entrant } = claim;
  const attempt: Attempt = { task: task.id, taskHash: hashData(task), number, work: null, grades: [], error: null };
  if (entrant.lacks?.(task)) return { attempt: { ...attempt, grades: [grading.ofNothing(task)] }, cached: true };
  try {
    const work = await entrant.work({
      task,
      number,
      first: () => grading.checkGold(task),
      onCost: (cost) => (claim.spent += cost),
    });
    attempt.work = work.result;
    const graded = await grading.grade(task, work.result.submission, number);
    attempt.grades.push(graded.result);
    return { attempt, cached: work.cached && graded.cached };
  } catch (error) {
    if (!isPassing(error)) throw error;
    attempt.error = {
      code: error.code,
      message: error.message,
      log: await store.blobs.put(error.log),
      spent: claim.spent,
    };
    return { attempt, cached: false };
  }
}
