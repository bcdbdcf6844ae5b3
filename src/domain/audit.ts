import { z } from "zod";
import type { Task } from "./task.ts";

/** A reason to doubt a task. */
export const Flag = z.object({
  name: z.string(),
  evidence: z.string(),
  /** The model that said so. Null for a rule. */
  model: z.string().nullable(),
});
export type Flag = z.infer<typeof Flag>;

/** The flag of a task that no longer runs as it did when it was built. */
export const DECAYED = "decayed";

/** The result of one check on one task. */
export const Audit = z.object({
  flags: z.array(Flag),
  /** More tags for the task, such as a model's guess at its difficulty. */
  tags: z.array(z.string()).optional(),
  /** Why the check could not be made. The task is then not verified. */
  error: z.string().optional(),
  /** The check lacked something that it needs, so the next audit repeats it. */
  isProvisional: z.boolean().optional(),
});
export type Audit = z.infer<typeof Audit>;

const MOST_EVIDENCE = 4;

/** Returns one flag with all the evidence, or no flag if there is none. */
export function flagged(
  name: string,
  found: (string | false | null | undefined)[],
  model: string | null = null,
): Flag[] {
  const distinct = [...new Set(found.filter(Boolean))];
  const more = distinct.length > MOST_EVIDENCE ? [`and ${distinct.length - MOST_EVIDENCE} more`] : [];
  const evidence = [...distinct.slice(0, MOST_EVIDENCE), ...more].join("\n");
  return evidence ? [{ name, evidence, model }] : [];
}

/** Checks that run tests are stored under this task, so that their results survive an edit of the brief. */
export function withoutBrief({ original: _original, repaired: _repaired, ...task }: Task): Task {
  return { ...task, brief: { prompt: "" }, tags: [] };
}
