import { z } from "zod";
import { Grade } from "../../core/grade.ts";
import { named } from "../../core/named.ts";
import { Isolation, Judge, Limits } from "../../core/run.ts";
import { Task } from "../../core/task.ts";
import type { Job } from "./job.ts";
import { meteredTools } from "./metered-tools.ts";

const Input = z.object({
  task: Task,
  submission: z.unknown(),
  judge: Judge.optional(),
  graderVersion: z.number(),
  /** The attempt's number, so that a repeated control really runs again. */
  number: z.number(),
  isReference: z.boolean(),
  mounts: z.string(),
  isolation: Isolation,
  limits: Limits,
});

export const gradeJob: Job<z.infer<typeof Input>, Grade> = {
  name: "grade",
  input: Input,
  result: Grade,
  async handle({ task, submission, judge, isolation, limits }, context, line) {
    const { graders, schemas } = named(context.kinds, task.kind, "kind");
    const { tools, meter } = await meteredTools({ repository: task.repository, isolation, limits }, context, line);
    const grader = named(graders, judge?.grader ?? task.grader, "grader");
    const typed = { ...task, key: schemas.key.parse(task.key) };
    const grade = await grader.grade(typed, schemas.submission.parse(submission), tools, judge);
    return meter.usage.length > 0 ? { ...grade, usage: meter.usage } : grade;
  },
  // A reference that fails tells of this machine, which may be mended.
  lasts: ({ score, isProvisional }, { isReference, judge }) =>
    !isProvisional && (!isReference || judge !== undefined || score === 1),
};
