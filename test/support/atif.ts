import { readFileSync } from "node:fs";
import { z } from "zod";

const extra = z.record(z.string(), z.unknown()).optional();
const whole = z.number().int().optional();
const text = z.string().optional();
const common = {
  step_id: z.number(),
  message: z.string(),
  timestamp: z.iso.datetime().optional(),
  observation: z
    .strictObject({ results: z.array(z.strictObject({ source_call_id: text, content: text, extra })) })
    .optional(),
};
const Step = z.union([
  z.strictObject({ ...common, source: z.enum(["system", "user"]) }),
  z.strictObject({
    ...common,
    source: z.literal("agent"),
    model_name: text,
    reasoning_content: text,
    llm_call_count: whole,
    tool_calls: z
      .array(z.strictObject({ tool_call_id: z.string(), function_name: z.string(), arguments: extra.unwrap() }))
      .optional(),
    metrics: z
      .strictObject({
        prompt_tokens: whole,
        completion_tokens: whole,
        cached_tokens: whole,
        cost_usd: z.number().optional(),
        extra,
      })
      .optional(),
  }),
]);

/** The rules of ATIF 1.7, for the fields that we write. */
export const Atif = z
  .strictObject({
    schema_version: z.literal("ATIF-v1.7"),
    session_id: z.string(),
    agent: z.strictObject({ name: z.string(), version: z.string(), model_name: text, extra }),
    steps: z.array(Step).min(1),
    final_metrics: z.strictObject({
      total_prompt_tokens: whole,
      total_completion_tokens: whole,
      total_cached_tokens: whole,
      total_steps: whole,
      total_cost_usd: z.number().optional(),
      extra,
    }),
    extra,
  })
  .refine(({ steps }) => steps.every(({ step_id }, index) => step_id === index + 1), "steps are numbered from 1")
  .refine(
    ({ steps }) =>
      steps.every(({ observation, tool_calls = [] }) =>
        (observation?.results ?? []).every(
          ({ source_call_id: id }) => !id || tool_calls.some((call) => call.tool_call_id === id),
        ),
      ),
    "a result names a call of its own step",
  );

/** A bench's trajectories, checked. */
export async function exportedAtif({ trial, cwd }) {
  const { output } = await trial.export("fix", { format: "atif", output: `${cwd}/all.json` });
  return JSON.parse(readFileSync(output, "utf8")).map((trajectory) => Atif.parse(trajectory));
}
