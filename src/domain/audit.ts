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

/** What one check made of one task. */
export const Audit = z.object({
  flags: z.array(Flag),
  /** More tags for the task, such as a model's guess at its difficulty. */
  tags: z.array(z.string()).optional(),
  /** Why the check could not be made. The task is then not verified. */
  error: z.string().optional(),
  /** It was made with less than it should have had, so the next audit makes it again. */
  isProvisional: z.boolean().optional(),
});
export type Audit = z.infer<typeof Audit>;

const MOST_EVIDENCE = 4;

/** One flag for all that was found, or none. */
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

/** What the checks that run tests are about. Their results outlast an edit of the brief. */
export function withoutBrief({ original: _original, ...task }: Task): Task {
  return { ...task, brief: { prompt: "" }, tags: [] };
}
