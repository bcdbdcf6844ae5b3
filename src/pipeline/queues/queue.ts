import type { Job, JobChannel } from "../jobs/job.ts";

/** Gets jobs done somewhere. A job may be run twice, so handlers are idempotent, but only one result comes back. */
export interface Queue extends AsyncDisposable {
  /** How many jobs to keep it supplied with. It may grow at any time. */
  readonly width: number;
  submit<Input, Result>(job: Job<Input, Result>, input: Input, channel: JobChannel): Promise<Result>;
}
