import { z } from "zod";
import { Hash } from "../../common/hash.ts";
import { TestPlan } from "../../execution/runners/run-tests.ts";
import { GeneratedCases } from "../../execution/validation/generated-cases.ts";
import { parseDiff } from "../../repository/diffs/parse-diff.ts";

/** The tag of a task whose tests a model wrote. */
export const UNTESTED = "source:untested";
/** The tag of a task that joins several changes. */
export const JOINED = "source:joined";

/** What every fix task has, mined or imported. Its grader reads the rest. */
export const FixKey = z.looseObject({
  /** The real fix, without its tests. */
  patch: Hash,
  /** The hidden tests, with the files that steer the runner. */
  testPatch: Hash,
  /** The files of the base commit that the real fix changes. */
  files: z.array(z.string()).default([]),
  /** What people wrote on its issues before the first commit of the fix. No agent is shown it. */
  hints: z.string().optional(),
  failToPass: z.array(z.string()),
  /** The tests that pass before the fix, and must still pass after it. */
  passToPass: z.array(z.string()),
});
export type FixKey = z.infer<typeof FixKey>;

/** The key of a task that we mined. */
export const ProvedKey = z.object({
  ...FixKey.shape,
  /** Equal for two changes that make the same edits, as a backport does. */
  edits: Hash,
  subject: z.string(),
  failToPass: z.array(z.string()).min(1),
  /** Flaky tests, without their parameters. */
  unstable: z.array(z.string()),
  leftOut: z.array(z.object({ id: z.string(), reason: z.string() })).default([]),
  /** The cases that each test function must generate, where the listed ids do not say. Absent if cases were not counted. */
  generated: z.record(z.string(), GeneratedCases).optional(),
  plan: TestPlan,
  testFiles: z.object({ include: z.array(z.string()), exclude: z.array(z.string()) }),
  /** The runner reports an error of the whole run even with the real fix, so such errors are ignored. */
  toleratesErrors: z.boolean(),
  /** The files in which planted tests were seen to fail with the real fix. */
  planted: z.array(z.string()).default([]),
  /** A small part of the plan's files, in a run of which all fail-to-pass tests pass with the real fix. */
  firstFiles: z.array(z.string()).optional(),
});
export type ProvedKey = z.infer<typeof ProvedKey>;

export const FixSubmission = z.object({
  /** The blob of a patch. Null is no edit at all. */
  patch: Hash.nullable(),
  /** The files that a baseline put into its prompt, the best first. */
  shown: z.array(z.string()).optional(),
});
export type FixSubmission = z.infer<typeof FixSubmission>;

export function existingFiles(patch: string): string[] {
  return parseDiff(patch).flatMap(({ status, oldPath }) => (status === "added" ? [] : oldPath));
}
