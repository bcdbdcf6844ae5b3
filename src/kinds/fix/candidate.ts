import { z } from "zod";
import { ModelSpec } from "../../domain/model.ts";
import { TestedChange } from "../../execution/validation/tested-changes.ts";
import { IssueText } from "./issues.ts";
import { Part } from "./joined/part.ts";

export const FixCandidate = TestedChange.extend({
  id: z.string(),
  subject: z.string(),
  messages: z.array(z.string()),
  resolvesIssue: z.boolean(),
  /** The issues that the change resolves, if a forge is connected. */
  issues: z.array(IssueText).optional(),
  /** For a fix that came without tests: the model that is to write them, and its prompt. */
  writer: z.object({ model: ModelSpec, prompt: z.string() }).optional(),
  /** For a series of changes that is to make one task: those changes, oldest first. */
  parts: z.array(Part).optional(),
  /** Its settings hold one of the fallbacks. */
  isFallback: z.boolean().optional(),
});
export type FixCandidate = z.infer<typeof FixCandidate>;
