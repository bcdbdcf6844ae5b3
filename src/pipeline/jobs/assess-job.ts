import { z } from "zod";
import { Assessment } from "../../domain/assessment.ts";
import { named } from "../../domain/named.ts";
import { Isolation, Judge, Limits } from "../../domain/run.ts";
import { Task } from "../../domain/task.ts";
import { Author } from "../../kinds/assessing.ts";
import type { Job } from "./job.ts";
import { meteredTools } from "./metered-tools.ts";
import { assessOriginal } from "./original-submission.ts";

const Input = z.object({
  task: Task,
  submission: z.unknown(),
  assessor: z.string(),
  version: z.number(),
  options: z.unknown(),
  author: Author.optional(),
  judge: Judge.optional(),
  mounts: z.string(),
  isolation: Isolation,
  limits: Limits,
});
export type AssessInput = z.infer<typeof Input>;

export const assessJob: Job<AssessInput, Assessment> = {
  name: "assess",
  input: Input,
  result: Assessment,
  async handle({ task, submission, assessor: name, options, author, judge, isolation, limits }, context, channel) {
    const { assessors = [], schemas } = named(context.kinds, task.kind, "kind");
    const assessor = named(assessors, name, "assessor");
    const { tools, meter } = await meteredTools({ repository: task.repository, isolation, limits }, context, channel);
    const request = { task: { ...task, key: schemas.key.parse(task.key) }, submission, options, author, judge };
    // A judge gets the stored submission, so that no secret in it reaches a provider.
    if (judge) return { ...(await assessor.assess(request, tools)), usage: meter.usage };
    return assessOriginal(submission, tools.blobs, (original, blobs) =>
      assessor.assess({ ...request, submission: original }, { ...tools, blobs }),
    );
  },
  shouldStore: ({ isProvisional }) => !isProvisional,
};
