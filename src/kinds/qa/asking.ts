import type { z } from "zod";
import { fill, type Method, promptOf } from "../../core/method.ts";
import type { Model } from "../../models/model.ts";

export type Prompts = Record<string, string>;

/** The texts of some of this kind's prompts. They go into a job's input, so that an edited one makes another job. */
export function promptsOf(method: Method, names: string[]): Prompts {
  return Object.fromEntries(names.map((name) => [name, promptOf(method, `qa/${name}`)]));
}

export type Ask = <Value>(name: string, values: Record<string, string>, schema: z.ZodType<Value>) => Promise<Value>;

export function asking(model: Model, prompts: Prompts): Ask {
  return (name, values, schema) => model.structured({ prompt: fill(prompts[name] ?? "", values).trim() }, schema);
}

export function numbered(texts: string[]): string {
  return texts.map((text, index) => `${index + 1}. ${text.replace(/\s+/g, " ")}`).join("\n");
}

/** Whether the numbers are those from 1 to `count`, each once. */
export function isEach(numbers: number[], count: number): boolean {
  return numbers.length === count && numbers.toSorted((a, b) => a - b).every((number, at) => number === at + 1);
}
