import { z } from "zod";
import { Hash } from "../common/hash.ts";
import { CheckResult } from "./assessment.ts";
import { Diagnosis } from "./diagnosis.ts";
import { Mark } from "./mark.ts";
import { Usage } from "./usage.ts";

/** A test, a finding or a fact. */
export const Check = z.object({
  label: z.string(),
  result: z.enum(["met", "missed", "spurious"]),
  reason: z.string(),
});
export type Check = z.infer<typeof Check>;

export const Counts = z.record(z.string(), z.number());
export type Counts = z.infer<typeof Counts>;

export const Grade = z.object({
  grader: z.string(),
  score: z.number().min(0).max(1),
  /** A code for why it got that score. */
  reason: z.string(),
  counts: Counts,
  /** The most that it could be worth, where the grader may have misread the submission. */
  atMost: z.object({ score: z.number(), counts: Counts }).optional(),
  checks: z.array(Check),
  /** What a reader should know, and that did not change the score: a repaired patch, an edited test. */
  notes: z.array(z.string()),
  marks: z.array(Mark).optional(),
  diagnosis: Diagnosis.optional(),
  log: Hash.nullable(),
  /** The verdict in full, for the kind's own tables. */
  details: z.unknown().optional(),
  /** What the kind's assessors found. `rules` is equal for results that were made in the same way. */
  assessments: z.array(z.object({ name: z.string(), rules: z.string(), checks: z.array(CheckResult) })).optional(),
  /** A check had to be left out, so the next command grades again. */
  isProvisional: z.boolean().optional(),
  /** The judge's model usage. */
  usage: z.array(Usage).optional(),
});
export type Grade = z.infer<typeof Grade>;

/** Whether a grade had to leave out a check that an earlier one made, and agrees with that one in all the rest. */
export function isPartOf(grade: Grade, earlier: Grade): boolean {
  if (!grade.isProvisional || earlier.isProvisional || grade.score !== earlier.score) return false;
  return Object.entries(grade.counts).every(([name, value]) => earlier.counts[name] === value);
}

export function assessedChecks(grade: Grade | undefined): CheckResult[] {
  return grade?.assessments?.flatMap(({ checks }) => checks) ?? [];
}
