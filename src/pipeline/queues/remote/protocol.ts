import { z } from "zod";
import type { Origin } from "../../../domain/benchmark.ts";
import { asFault, Fault, UserError } from "../../../domain/errors.ts";
import type { Isolation } from "../../../domain/run.ts";
import type { ProjectImage } from "../../../execution/containers/project-image.ts";
import type { Settings } from "../../../settings/settings.ts";
import { JobEvent } from "../../jobs/job.ts";

/** All coordinators add their jobs to this queue, and all workers take them from it. */
export const JOB_QUEUE = "repotrial-jobs";
export const HEARTBEAT_MS = 1000;
/** How long a process that is stopping waits for the other side. */
export const STOP_MS = 5000;
/** The code of a job that ended because it was stopped. That says nothing of the job. */
export const STOPPED = "worker-stopped";

/** The data of a job on that queue. The worker gets the rest by a call on the coordinator's `callQueue`. */
export const JobTicket = z.object({ callQueue: z.string(), version: z.string(), silenceSeconds: z.number() });
export type JobTicket = z.infer<typeof JobTicket>;

/** What a running job reports: an event, or a cost with the hold on the budget that it settles. */
export const Update = z.union([
  z.object({ id: z.string(), cost: z.number().min(0), hold: z.string().optional() }),
  // An unreadable event must not cost the job. The whole transcript comes with the result.
  z.object({ id: z.string(), event: JobEvent.optional().catch(undefined) }),
]);
export type Update = z.infer<typeof Update>;

/** What all of one command's jobs run under. A worker that cannot meet it takes none of them. */
export interface Terms {
  isolation: Isolation;
  hasImages: boolean;
  origins: Origin[];
  mounts: string[];
  /** A worker builds it only from a Dockerfile that it has at the same path. */
  projectImage?: ProjectImage | undefined;
  settings: Pick<Settings, "prices" | "retries" | "limits">;
}

export const ErrorData = z.object({
  name: z.string(),
  code: z.string(),
  message: z.string(),
  next: z.string().optional(),
  log: z.string().default(""),
  fatal: z.boolean().default(false),
  retry: z.boolean().default(true),
  resumeAt: z.number().optional(),
});

export const errorToData = (error: unknown) => ErrorData.parse(asFault(error));

export function errorFromData({ name, code, message, ...details }: z.infer<typeof ErrorData>): Fault | UserError {
  return name === "UserError" ? new UserError(code, message, details.next ?? "") : new Fault(code, message, details);
}
