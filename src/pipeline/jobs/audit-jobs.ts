import { z } from "zod";
import { Audit, Flag } from "../../domain/audit.ts";
import { ModelSpec } from "../../domain/model.ts";
import { named } from "../../domain/named.ts";
import { Isolation, Limits } from "../../domain/run.ts";
import { Task } from "../../domain/task.ts";
import type { Job, JobChannel, JobContext } from "./job.ts";
import { meteredTools } from "./metered-tools.ts";

const SharedInput = z.object({
  task: Task,
  version: z.number(),
  mounts: z.string(),
  isolation: Isolation,
  limits: Limits,
});

async function openTask(
  { task, isolation, limits }: z.infer<typeof SharedInput>,
  context: JobContext,
  channel: JobChannel,
) {
  const kind = named(context.kinds, task.kind, "kind");
  const { tools } = await meteredTools({ repository: task.repository, isolation, limits }, context, channel);
  return { kind, tools, task: { ...task, key: kind.schemas.key.parse(task.key) } };
}

const CheckInput = SharedInput.extend({
  check: z.string(),
  given: z.unknown().optional(),
  graderVersion: z.number().optional(),
});

/** Makes one check of one task. */
export const auditJob: Job<z.infer<typeof CheckInput>, Audit> = {
  name: "audit",
  input: CheckInput,
  result: Audit,
  async handle(input, context, channel) {
    const { kind, tools, task } = await openTask(input, context, channel);
    const check = named(kind.checks ?? [], input.check, "check");
    const grade = (gradedTask: Task, submission: unknown) =>
      named(kind.graders, gradedTask.grader, "grader").grade(gradedTask, submission, tools);
    return check.run(task, { ...tools, grade }, input.given);
  },
  isDoubtful: ({ flags }) => flags.some(({ name }) => name === "decayed"),
  shouldStore: ({ isProvisional }) => !isProvisional,
};

const RewriteInput = SharedInput.extend({
  flags: z.array(Flag),
  writer: z.object({ model: ModelSpec, prompt: z.string() }),
});
const Rewritten = z.object({ prompt: z.string().nullable() });

/** Has a model write a new brief for one task. */
export const rewriteJob: Job<z.infer<typeof RewriteInput>, z.infer<typeof Rewritten>> = {
  name: "rewrite",
  input: RewriteInput,
  result: Rewritten,
  async handle(input, context, channel) {
    const { kind, tools, task } = await openTask(input, context, channel);
    const prompt = await kind.repair?.rewrite(task, input.flags, input.writer, tools);
    return { prompt: prompt ?? null };
  },
};
