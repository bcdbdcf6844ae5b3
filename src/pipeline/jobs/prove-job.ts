import { z } from "zod";
import { Dropped } from "../../domain/dropped.ts";
import { named } from "../../domain/named.ts";
import { Isolation, Limits } from "../../domain/run.ts";
import { Task } from "../../domain/task.ts";
import type { Job } from "./job.ts";
import { meteredTools } from "./metered-tools.ts";

const Input = z.object({
  kind: z.string(),
  version: z.number(),
  repository: z.string(),
  candidate: z.unknown(),
  mounts: z.string(),
  isolation: Isolation,
  limits: Limits,
});
const Result = z.union([z.object({ task: Task }), z.object({ dropped: Dropped })]);
export type ProofResult = z.infer<typeof Result>;

/** Makes one candidate a task, or says why it is dropped. */
export const proveJob: Job<z.infer<typeof Input>, ProofResult> = {
  name: "prove",
  input: Input,
  result: Result,
  async handle(input, context, channel) {
    const kind = named(context.kinds, input.kind, "kind");
    const { tools } = await meteredTools(input, context, channel);
    const result = await kind.prove(kind.schemas.candidate.parse(input.candidate), tools);
    if ("dropped" in result) return result;
    const task = { ...result.task, kind: kind.name, repository: input.repository };
    if (kind.provesGold) await context.goldPasses.note({ ...input, task }, true);
    return { task };
  },
  isDoubtful: (result) => "dropped" in result && result.dropped.cause === "environment",
  shouldStore: (result) => "task" in result || !result.dropped.retry,
};
