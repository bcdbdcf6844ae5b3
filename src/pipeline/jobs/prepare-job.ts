import { z } from "zod";
import { named } from "../../domain/named.ts";
import { Isolation, Limits } from "../../domain/run.ts";
import { hashOfTask, Task } from "../../domain/task.ts";
import { PrepareSettings } from "../../settings/settings.ts";
import type { Job } from "./job.ts";
import { meteredTools } from "./metered-tools.ts";

const Input = z.object({
  task: Task,
  settings: PrepareSettings,
  graderVersion: z.number(),
  mounts: z.string(),
  isolation: Isolation,
  limits: Limits,
});

const Prepared = z.object({ task: Task, isProved: z.boolean() });

export const prepareJob: Job<z.infer<typeof Input>, z.infer<typeof Prepared>> = {
  name: "prepare",
  input: Input,
  result: Prepared,
  async handle({ task, settings, isolation, limits }, context, channel) {
    const { graders, schemas } = named(context.kinds, task.kind, "kind");
    const { tools } = await meteredTools({ repository: task.repository, isolation, limits }, context, channel);
    const grader = named(graders, task.grader, "grader");
    const prepared = await grader.prepare?.({ ...task, key: schemas.key.parse(task.key) }, tools, settings);
    if (prepared?.isProved) context.goldPasses.inThisCommand.add(hashOfTask(Task.parse(prepared.task)));
    return prepared ?? { task, isProved: true };
  },
};
