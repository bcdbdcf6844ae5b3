import { z } from "zod";
import { named } from "../../domain/named.ts";
import { Isolation, Limits } from "../../domain/run.ts";
import type { Job } from "./job.ts";
import { meteredTools } from "./metered-tools.ts";

const Input = z.object({
  kind: z.string(),
  step: z.string(),
  version: z.number(),
  repository: z.string(),
  input: z.unknown(),
  mounts: z.string(),
  isolation: Isolation,
  limits: Limits,
});

/** Runs one of a kind's steps on one input. */
export const stepJob: Job<z.infer<typeof Input>, unknown> = {
  name: "step",
  input: Input,
  result: z.unknown(),
  async handle(input, context, channel) {
    const kind = named(context.kinds, input.kind, "kind");
    const step = named(kind.steps ?? [], input.step, "step");
    const { tools } = await meteredTools(input, context, channel);
    return step.do(step.input.parse(input.input), tools);
  },
};
