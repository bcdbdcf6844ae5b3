import { z } from "zod";
import { CommitId } from "../../../common/hash.ts";
import { IssueText } from "../issues.ts";

/** One of the changes that a joined task is made of. */
export const Part = z.object({
  change: CommitId,
  base: CommitId,
  date: z.string(),
  paths: z.array(z.string()),
  messages: z.array(z.string()),
  issues: z.array(IssueText).optional(),
});
export type Part = z.infer<typeof Part>;
