import type { Job, JobLine } from "../jobs/job.ts";

/** Gets jobs done somewhere. A job may be run twice, so handlers are idempotent, but only one result comes back. */
export interface Queue extends AsyncDisposable {
  /** How many jobs to keep it supplied with. */
  readonly width: number;
  /** Calls the listener whenever the width may have grown, until the result is disposed of. */
  onWider?(listener: () => void): Disposable;
  submit<Input, Result>(job: Job<Input, Result>, input: Input, line: JobLine): Promise<Result>;
}
