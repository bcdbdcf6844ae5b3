import { z } from "zod";
import { Hash } from "../../core/hash.ts";
import { TestPlan } from "../../execution/runners/run-tests.ts";

export const FixKey = z.object({
  /** The real fix, without its tests. */
  patch: Hash,
  /** The hidden tests, with the files that steer the runner. */
  testPatch: Hash,
  /** Equal for two changes that make the same edits, as a backport does. */
  edits: Hash,
  subject: z.string(),
  /** What people wrote on its issues before the first commit of the fix. No agent is shown it. */
  hints: z.string().optional(),
  failToPass: z.array(z.string()).min(1),
  /** The guard tests. */
  passToPass: z.array(z.string()),
  /** Tests that wavered, without their parameters. */
  unstable: z.array(z.string()),
  plan: TestPlan,
  testFiles: z.object({ include: z.array(z.string()), exclude: z.array(z.string()) }),
  /** The runner complains about the run as a whole even with the real fix, so such a complaint says nothing. */
  toleratesErrors: z.boolean(),
});
export type FixKey = z.infer<typeof FixKey>;

/** The blob of a patch. Null is no edit at all. */
export const FixSubmission = z.object({ patch: Hash.nullable() });
export type FixSubmission = z.infer<typeof FixSubmission>;
