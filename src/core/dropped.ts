import { z } from "zod";
import { CommitId, Hash } from "./hash.ts";

/** A candidate that did not become a task. */
export const Dropped = z.object({
  change: CommitId,
  subject: z.string(),
  /** A code that scripts can rely on. */
  reason: z.string(),
  message: z.string(),
  /** Whether the change is unfit, or we could not make it run. */
  cause: z.enum(["change", "environment"]),
  /** The cause may pass, as an outage does, so the next build tries the candidate again. */
  retry: z.boolean(),
  log: Hash.nullable(),
});
export type Dropped = z.infer<typeof Dropped>;
