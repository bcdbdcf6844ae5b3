import { assessJob } from "./assess-job.ts";
import { attemptJob } from "./attempt-job.ts";
import { auditJob, repairJob } from "./audit-jobs.ts";
import { gradeJob } from "./grade-job.ts";
import type { Job } from "./job.ts";
import { prepareJob } from "./prepare-job.ts";
import { proveJob } from "./prove-job.ts";
import { recentGoldJob } from "./recent-gold-job.ts";
import { stepJob } from "./step-job.ts";

/** All that a worker can be asked to do. */
export const JOBS: Job<unknown, unknown>[] = [
  stepJob,
  proveJob,
  prepareJob,
  attemptJob,
  recentGoldJob,
  gradeJob,
  assessJob,
  auditJob,
  repairJob,
];
