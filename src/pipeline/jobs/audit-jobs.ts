import { z } from "zod";
import { Audit, DECAYED, Flag } from "../../domain/audit.ts";
import { named } from "../../domain/named.ts";
import { Repair } from "../../domain/repair.ts";
import { Isolation, Limits } from "../../domain/run.ts";
import { Task } from "../../domain/task.ts";
import type { Job, JobChannel, JobContext } from "./job.ts";
import { meteredTools } from "./metered-tools.ts";

const SharedInput = z.object({
  task: Task,
  version: z.number(),
  given: z.unknown().optional(),
  graderVersion: z.number().optional(),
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
  const grade = (gradedTask: Task, submission: unknown) =>
    named(kind.graders, gradedTask.grader, "grader").grade(gradedTask, submission, tools);
  return { kind, tools: { ...tools, grade }, task: { ...task, key: kind.schemas.key.parse(task.key) } };
}

const CheckInput = SharedInput.extend({ check: z.string() });

/** Makes one check of one task. */
export const auditJob: Job<z.infer<typeof CheckInput>, Audit> = {
  name: "audit",
  input: CheckInput,
  result: Audit,
  async handle(input, context, channel) {
    const { kind, tools, task } = await openTask(input, context, channel);
    const check = named(kind.checks ?? [], input.check, "check");
    return check.run(task, tools, input.given);
  },
  isDoubtful: ({ flags }) => flags.some(({ name }) => name === DECAYED),
  shouldStore: ({ isProvisional }) => !isProvisional,
};

const RepairInput = SharedInput.extend({ repair: z.string(), flags: z.array(Flag) });
const Repaired = z.object({ repair: Repair.nullable() });

/** Makes one repair of one task. */
export const repairJob: Job<z.infer<typeof RepairInput>, z.infer<typeof Repaired>> = {
  name: "repair",
  input: RepairInput,
  result: Repaired,
  async handle(input, context, channel) {
    const { kind, tools, task } = await openTask(input, context, channel);
    const repair = await named(kind.repairs ?? [], input.repair, "repair").run(task, tools, input.given, input.flags);
    if (repair?.key !== undefined) kind.schemas.key.parse(repair.key);
    return { repair };
  },
};
