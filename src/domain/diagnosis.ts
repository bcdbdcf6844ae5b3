import { z } from "zod";

/** Why an attempt failed: a code, and a sentence that says what shows it. */
export const Cause = z.object({ name: z.string(), evidence: z.string() });
export type Cause = z.infer<typeof Cause>;

/** What a graded attempt shows of how the agent worked. It changes no score. */
export const Diagnosis = z.object({
  /** Null for an attempt that succeeded. */
  cause: Cause.nullable(),
  /** The lines of code that it changed, and that the reference changes. */
  size: z.object({ submitted: z.number(), reference: z.number() }),
  /** Null where its commands were not recorded. */
  ranTests: z.boolean().nullable(),
});
export type Diagnosis = z.infer<typeof Diagnosis>;
