import { hashData } from "../../common/hash.ts";
import { JudgeCheck } from "../../domain/judge-check.ts";
import type { Judge, Run } from "../../domain/run.ts";
import type { Task } from "../../domain/task.ts";
import type { GradingKind } from "../../kinds/grading.ts";
import { isNoAnswer } from "../../models/relay/failure.ts";
import type { Store } from "../../store/store.ts";
import { isRecoverable } from "../dispatcher.ts";
import type { Pipeline } from "../pipeline.ts";
import { followCalls } from "./follow-calls.ts";
import { Grading } from "./grading.ts";

const LOWEST_REFERENCE_SCORE = 0.7;
const HIGHEST_CONTROL_SCORE = 0.5;

/** The name under which judge checks are stored. */
const STORED_AS = "judge-trial";

const withoutExtras = ({ extras: _extras, ...judge }: Judge): Judge => judge;
const keyOf = (benchmark: string, judge: Judge) => hashData([STORED_AS, benchmark, withoutExtras(judge)]);

/** Where the check of a run's judge is stored. */
export function judgeCheckKeys({ benchmark, judge }: Run): string[] {
  return judge ? [keyOf(benchmark, judge)] : [];
}

export function storedJudgeCheck(store: Store, benchmark: string, judge: Judge): JudgeCheck | undefined {
  return JudgeCheck.optional().parse(store.result(keyOf(benchmark, judge)));
}

/** The judge controls of the first `maxTasks` tasks that have any. */
export function controlsFor(kind: GradingKind, tasks: Task[], maxTasks = tasks.length) {
  const chosen = [];
  for (const task of tasks) {
    if (chosen.length >= maxTasks) break;
    const key = kind.schemas.key.parse(task.key);
    const controls = kind.modelJudge?.controls(key, kind.controls(key).gold) ?? [];
    if (controls.length > 0) chosen.push(controls.map((control) => ({ task, control })));
  }
  return chosen.flat();
}

/** Has a model judge grade submissions whose right score is known. A check that breaks off is not stored or returned. */
export async function checkJudge(
  pipeline: Pipeline,
  kind: GradingKind,
  benchmark: string,
  tasks: Task[],
  judge: Judge,
): Promise<JudgeCheck | undefined> {
  const { store, dispatcher, progress } = pipeline;
  const controls = controlsFor(kind, tasks);
  const grading = new Grading(pipeline, kind, withoutExtras(judge), false);
  const follow = followCalls(progress);
  const check: JudgeCheck = [];
  let isComplete = true;

  progress({ type: "stage", label: `Trying the judge ${judge.name} on controls`, total: controls.length });
  await dispatcher.each(
    controls,
    async ({ task, control: { name, submission, scoreIn } }, index) => {
      let score: number | null = null;
      try {
        const grade = await grading.askJudge(task, submission, follow);
        score = scoreIn?.(grade) ?? grade.score;
      } catch (error) {
        if (!isRecoverable(error)) throw error;
        if (!isNoAnswer(error)) isComplete = false;
      }
      check[index] = { control: name, task: task.id, score, passed: passes(name, score) };
      progress({ type: "step", text: `${task.id} ${name}`, advance: true, cached: false });
    },
    () => isComplete,
  );
  progress({ type: "stage-end" });

  if (!isComplete) return undefined;
  store.saveResult(keyOf(benchmark, judge), STORED_AS, check);
  return check;
}

/** A bad submission that gets no verdict is unscored, which is not a wrong score. */
function passes(control: string, score: number | null): boolean {
  if (control === "reference") return score !== null && score >= LOWEST_REFERENCE_SCORE;
  return score === null || score <= HIGHEST_CONTROL_SCORE;
}
