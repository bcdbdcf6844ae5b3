import type { z } from "zod";
import type { Scaffold } from "../../agents/agent.ts";
import type { Isolation, Limits } from "../../core/run.ts";
import type { Kind, Tools } from "../../kinds/kind.ts";

/** All that a handler may use. It is given no store. */
export interface JobContext {
  kinds: Kind[];
  scaffolds: Scaffold[];
  tools(place: { repository: string; isolation: Isolation; limits: Limits }): Promise<Tools>;
}

/**
 * An idempotent piece of work. Its input holds all that its result depends on, as data that any machine can read,
 * and the result is kept under the hash of that input.
 */
export interface Job<Input, Result> {
  name: string;
  input: z.ZodType<Input>;
  result: z.ZodType<Result>;
  handle(input: Input, context: JobContext): Promise<Result>;
  /** False for a result that may be different next time, and so is not kept. */
  lasts?(result: Result, input: Input): boolean;
}
