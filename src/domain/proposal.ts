import { z } from "zod";
import { CommitId, Hash } from "../common/hash.ts";
import type { Blobs } from "./blobs.ts";
import { Fault } from "./errors.ts";

/** A change that is put before an agent, as its author describes it. */
export const Proposal = z.object({
  title: z.string(),
  description: z.string(),
  commits: z.array(z.object({ message: z.string(), diff: z.string() })),
  /** All of it as one diff. Null where only the repository can tell. */
  diff: z.string().nullable(),
});
export type Proposal = z.infer<typeof Proposal>;

/** Where a task's proposal is: its text, and the commit or the patch to `base` that makes its tree. */
export const Proposed = z.object({
  content: Hash,
  head: CommitId.optional(),
  /** The proposal's first commit. It need not have started from the task's `base`. */
  first: CommitId.optional(),
  patch: Hash.optional(),
});
export type Proposed = z.infer<typeof Proposed>;

export async function readProposal(proposed: Proposed | undefined, blobs: Blobs): Promise<Proposal> {
  if (!proposed) throw new Fault("broken-task", "The task proposes no change.");
  return Proposal.parse(JSON.parse(`${await blobs.get(proposed.content)}`));
}
