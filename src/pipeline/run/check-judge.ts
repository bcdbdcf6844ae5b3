import { hashData } from "../../common/hash.ts";
import { JudgeCheck } from "../../domain/judge-check.ts";
import type { Judge, Run } from "../../domain/run.ts";
import type { Task } from "../../domain/task.ts";
import type { Kind } from "../../kinds/kind.ts";
import { isNoAnswer } from "../../models/relay/failure.ts";
import type { Store } from "../../store/store.ts";
import { isRecoverable } from "../dispatcher.ts";
import type { Pipeline } from "../pipeline.ts";
import { followCalls } from "./follow-calls.ts";
import { Grading } from "./grading.ts";

/** A judge passes if it gives the reference at least the first, and each of the others at most the second. */
const HIGH = 0.7;
const LOW = 0.5;

const bare = ({ extras: _extras, ...judge }: Judge): Judge => judge;
const keyOf = (benchmark: string, judge: Judge) => hashData(["judge-trial", benchmark, bare(judge)]);

/** Where the trial of a run's judge is stored. */
export function judgeCheckKeys({ benchmark, judge }: Run): string[] {
  return judge ? [keyOf(benchmark, judge)] : [];
}

export function storedJudgeCheck(store: Store, benchmark: string, judge: Judge): JudgeCheck | undefined {
  return JudgeCheck.optional().parse(store.result(keyOf(benchmark, judge)));
}

/** The controls of the first few tasks that have any. */
export function controlsFor(kind: Kind, tasks: Task[], most: number) {
  const chosen = [];
  for (const task of tasks) {
    if (chosen.length >= most) break;
    const key = kind.schemas.key.parse(task.key);
    const controls = kind.judgeControls?.(key, kind.controls(key).gold) ?? [];
    if (controls.length > 0) chosen.push(controls.map((control) => ({ task, control })));
  }
  return chosen.flat();
}

/** Tries a model judge on work whose worth is known, once for each benchmark, and again when more tasks can serve. A trial that broke off is not kept. */
export async function checkJudge(
  pipeline: Pipeline,
  kind: Kind,
  { benchmark, tasks, judge, most }: { benchmark: string; tasks: Task[]; judge: Judge; most: number },
): Promise<JudgeCheck | undefined> {
  const { store, dispatcher, progress } = pipeline;
  const known = storedJudgeCheck(store, benchmark, judge);
  const turns = controlsFor(kind, tasks, most);
  if (turns.length <= (known?.length ?? 0)) return known;

  const grading = new Grading(pipeline, kind, bare(judge), false);
  const follow = followCalls(progress);
  const trial: JudgeCheck = [];
  let isWhole = true;
  progress({ type: "stage", label: `Trying the judge ${judge.name} on controls`, total: turns.length });
  await dispatcher.each(
    turns,
    async ({ task, control: { name, submission, scoreIn } }, index) => {
      let score: number | null = null;
      try {
        const { result } = await grading.grade(task, submission, 1, follow);
        score = scoreIn?.(result) ?? result.score;
      } catch (error) {
        if (!isRecoverable(error)) throw error;
        isWhole &&= isNoAnswer(error);
      }
      // An attempt with no verdict is unscored, which is no wrong score.
      const passed = score === null ? name !== "reference" : name === "reference" ? score >= HIGH : score <= LOW;
      trial[index] = { control: name, task: task.id, score, passed };
      progress({ type: "step", text: `${task.id} ${name}`, advance: true, cached: false });
    },
    () => isWhole,
  );
  progress({ type: "stage-end" });
  if (!isWhole) return undefined;
  store.saveResult(keyOf(benchmark, judge), "judge-trial", trial);
  return trial;
}
