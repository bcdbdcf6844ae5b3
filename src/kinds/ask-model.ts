import type { z } from "zod";
import type { Model } from "../models/model.ts";
import { fill, promptOf } from "../settings/prompts.ts";
import type { Protocol } from "../settings/protocol.ts";

export type Prompts = Record<string, string>;

/** The texts of some of a kind's prompts. They go into a job's input, so that an edited one makes another job. */
export function promptsOf(method: Protocol, kind: string, names: string[]): Prompts {
  return Object.fromEntries(names.map((name) => [name, promptOf(method, `${kind}/${name}`)]));
}

export type AskModel = <Value>(
  name: string,
  values: Record<string, string>,
  schema: z.ZodType<Value>,
) => Promise<Value>;

/** Makes a function that fills in a named prompt and asks the model. `shared` holds values for all the prompts. */
export function createAsk(model: Model, prompts: Prompts, shared: Record<string, string> = {}): AskModel {
  return (name, values, schema) =>
    model.structured({ prompt: fill(prompts[name] ?? "", { ...shared, ...values }).trim() }, schema);
}

/** Whether the numbers are those from 1 to `count`, each once. */
export function hasEachNumberOnce(numbers: number[], count: number): boolean {
  return numbers.length === count && numbers.toSorted((a, b) => a - b).every((number, index) => number === index + 1);
}
