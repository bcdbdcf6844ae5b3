import type { HostNeeds } from "../../agents/agent.ts";
import { isFields } from "../../common/json.ts";
import { ModelSpec } from "../../domain/model.ts";
import { named } from "../../domain/named.ts";
import type { Job } from "../../pipeline/jobs/job.ts";
import type { Parts } from "../context.ts";

/** What a job's agent and its models take from the user's machine. */
export function hostNeedsOf<Input>(
  { scaffolds, programs }: Parts,
  job: Job<Input, unknown>,
  input: Input,
): HostNeeds[] {
  const agent = job.agentOf?.(input);
  const ofAgent = agent && named(scaffolds, agent.scaffold, "agent").hostNeeds?.(agent);
  const ofModels = modelsIn(input).map(({ provider, version, keyVariable }): HostNeeds => {
    const program = programs.find(({ name }) => name === provider);
    return {
      files: [],
      path: [],
      env: keyVariable ? [keyVariable] : [],
      ...(program && { program: { name: program.name, version, usesLogin: true } }),
    };
  });
  return ofAgent ? [ofAgent, ...ofModels] : ofModels;
}

/** Each kind keeps its models in places of its own in a job's input. */
function modelsIn(data: unknown): ModelSpec[] {
  if (Array.isArray(data)) return data.flatMap(modelsIn);
  if (!isFields(data)) return [];
  const model = "provider" in data ? ModelSpec.safeParse(data).data : undefined;
  return model ? [model] : Object.values(data).flatMap(modelsIn);
}
