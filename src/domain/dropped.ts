import { z } from "zod";
import { CommitId, Hash } from "../common/hash.ts";
import type { Fault } from "./errors.ts";

/** A candidate that did not become a task. */
export const Dropped = z.object({
  change: CommitId,
  subject: z.string(),
  /** A code that scripts can rely on. */
  reason: z.string(),
  message: z.string(),
  /** Whether the change is unfit, or we could not make it run. */
  cause: z.enum(["change", "environment"]),
  /** If the cause is the environment, this is the remedy. */
  cure: z.string().optional(),
  /** The cause is temporary, such as an outage, so the next build tries the candidate again. */
  retry: z.boolean(),
  log: Hash.nullable(),
});
export type Dropped = z.infer<typeof Dropped>;

/** A candidate that is unfit, and will stay so. */
export function unfit(
  { change, subject }: { change: string; subject: string },
  reason: string,
  message: string,
): Dropped {
  return { change, subject, reason, message, cause: "change", retry: false, log: null };
}

/** A candidate that met a failure of ours, and that the next build tries again. */
export function droppedByFault(
  { code, message }: Pick<Fault, "code" | "message">,
  candidate: { change: string; subject: string },
  log: string | null = null,
): Dropped {
  return { ...unfit(candidate, code, message), cause: "environment", retry: true, log };
}
