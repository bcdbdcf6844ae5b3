import { z } from "zod";
import { Usage } from "./usage.ts";

/** A fault and its place. Lines are numbered as they are after the change, and line 0 is the whole file. */
export const Finding = z.object({
  path: z.string().nullable(),
  startLine: z.number(),
  endLine: z.number(),
  text: z.string(),
});
export type Finding = z.infer<typeof Finding>;

export const CheckResult = z.object({
  name: z.string(),
  /** `not-counted`: the check does not apply to this task, as when its reference fails it too. */
  status: z.enum(["passed", "failed", "not-run", "not-counted"]),
  reason: z.string(),
  findings: z.array(Finding),
});
export type CheckResult = z.infer<typeof CheckResult>;

/** A further look at a graded submission. It adds counts for metrics of its own, and never changes the score. */
export const Assessment = z.object({
  counts: z.record(z.string(), z.number()),
  checks: z.array(CheckResult),
  notes: z.array(z.string()),
  /** A check could not run for a cause that may pass, so the next command assesses again. */
  isProvisional: z.boolean().optional(),
  usage: z.array(Usage).optional(),
});
export type Assessment = z.infer<typeof Assessment>;

/** `src/a.py:3: message`, with as much of the place as is known. */
export function findingText({ path, startLine, text }: Finding): string {
  if (path === null) return text;
  return startLine > 0 ? `${path}:${startLine}: ${text}` : `${path}: ${text}`;
}
