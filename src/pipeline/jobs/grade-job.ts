import { z } from "zod";
import { Grade } from "../../domain/grade.ts";
import { named } from "../../domain/named.ts";
import { Isolation, Judge, Limits } from "../../domain/run.ts";
import { hashOfTask, Task } from "../../domain/task.ts";
import { goldFails } from "./gold-fails.ts";
import type { Job } from "./job.ts";
import { meteredTools } from "./metered-tools.ts";
import { gradeOriginal } from "./original-submission.ts";

const Input = z.object({
  task: Task,
  submission: z.unknown(),
  judge: Judge.optional(),
  graderVersion: z.number(),
  /** The attempt's number, so that a repeated control really runs again. */
  number: z.number(),
  isReference: z.boolean(),
  /** Set if the reference has passed somewhere: the code of the fault to throw if it fails here. It is not in the key. */
  codeIfGoldFails: z.string().optional(),
  mounts: z.string(),
  isolation: Isolation,
  limits: Limits,
});
export type GradeInput = z.infer<typeof Input>;

export const gradeJob: Job<GradeInput, Grade> = {
  name: "grade",
  input: Input,
  result: Grade,
  async handle({ task, submission, judge, isReference, codeIfGoldFails, isolation, limits }, context, channel) {
    const { graders, schemas, controls } = named(context.kinds, task.kind, "kind");
    const { tools, meter } = await meteredTools({ repository: task.repository, isolation, limits }, context, channel);
    const grader = named(graders, judge?.grader ?? task.grader, "grader");
    const typed = { ...task, key: schemas.key.parse(task.key) };
    const grade = await gradeOriginal(submission, tools.blobs, (original, blobs) =>
      grader.grade(typed, schemas.submission.parse(original), { ...tools, blobs }, judge),
    );
    const { goldPasses } = context;
    const conditions = { task: { ...task, grader: grader.name }, isolation, limits };
    const noteGold = async ({ score }: Grade) => {
      if (score === 1) goldPasses.inThisCommand.add(hashOfTask(task));
      await goldPasses.note(conditions, score === 1);
    };
    if (isReference) await noteGold(grade);
    // The reference may have passed on another worker or in another command, and a failure may be this machine's.
    const isUnchecked = grade.score < 1 && !goldPasses.inThisCommand.has(hashOfTask(task));
    if (codeIfGoldFails && isUnchecked && !(await goldPasses.vouchFor(grade, conditions))) {
      const gold = isReference ? grade : await grader.grade(typed, controls(typed.key).gold, tools, judge);
      await noteGold(gold);
      if (gold.score < 1) throw await goldFails(gold, codeIfGoldFails, tools.blobs);
    }
    return meter.usage.length > 0 ? { ...grade, usage: meter.usage } : grade;
  },
  isDoubtful: ({ score }, { isReference, judge }) => isReference && !judge && score < 1,
  // A failing reference shows a problem of this machine, which may be fixed.
  shouldStore: ({ score, isProvisional }, { isReference, judge }) =>
    !isProvisional && (!isReference || judge !== undefined || score === 1),
};
