import { z } from "zod";
import { Grade } from "../../core/grade.ts";
import { named } from "../../core/named.ts";
import { Isolation, Limits } from "../../core/run.ts";
import { Task } from "../../core/task.ts";
import type { Job } from "./job.ts";

const Input = z.object({
  task: Task,
  submission: z.unknown(),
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
  async handle({ task, submission, isolation, limits }, context) {
    const { graders, schemas } = named(context.kinds, task.kind, "kind");
    const tools = await context.tools({ repository: task.repository, isolation, limits });
    const grader = named(graders, task.grader, "grader");
    return grader.grade({ ...task, key: schemas.key.parse(task.key) }, schemas.submission.parse(submission), tools);
  },
  // A reference that fails tells of this machine, which may be mended.
  lasts: ({ score }, { isReference }) => !isReference || score === 1,
};
