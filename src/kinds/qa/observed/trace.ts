import { z } from "zod";

/** The line on which a function starts. */
export const Place = z.object({ path: z.string(), line: z.number() });
export type Place = z.infer<typeof Place>;

export const TestName = z.object({
  file: z.string(),
  /** As the runner's id has it, without the parameters of a case. */
  name: z.string(),
  /** The titles of the suites around it, where they are not part of its name. */
  suite: z.string().optional(),
});
export type TestName = z.infer<typeof TestName>;

export const Failure = z.object({ type: z.string(), message: z.string() });
export type Failure = z.infer<typeof Failure>;

/** All calls of one function from one chain of callers. Each call that has no traced caller stands alone. */
const Call = Place.extend({
  /** Its caller's place in the list, or -1. */
  parent: z.number().int().min(-1),
  /** For a call without a caller: its arguments as source text, if all are literals. */
  args: z.string().optional(),
  hasReturned: z.boolean().optional(),
  /** What it last returned, if that was a text or a whole number, and none of its arguments. */
  value: z.union([z.string(), z.number()]).optional(),
  /** The last error that left it. */
  error: Failure.optional(),
});
export type Call = z.infer<typeof Call>;

/** One run of one test, as the tracers in `assets/` write it on a line. */
export const Trace = TestName.extend({
  /** It made too many calls to record. */
  isCut: z.boolean(),
  /** A function ran that the tracer cannot follow, so a chain may lack a link. */
  hasGap: z.boolean().optional(),
  calls: z.array(Call).refine((calls) => calls.every(({ parent }, index) => parent < index)),
});
export type Trace = z.infer<typeof Trace>;
