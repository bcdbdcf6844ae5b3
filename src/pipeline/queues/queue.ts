import type { Job, JobLine } from "../jobs/job.ts";

/** Gets jobs done somewhere. A job may be run twice, so handlers are idempotent. */
export interface Queue {
  /** How many jobs it works on at once. */
  readonly width: number;
  submit<Input, Result>(job: Job<Input, Result>, input: Input, line: JobLine): Promise<Result>;
}
