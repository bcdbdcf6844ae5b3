import type { Work } from "./attempt.ts";
import type { Blobs } from "./blobs.ts";
import type { Grade } from "./grade.ts";
import type { Run } from "./run.ts";
import type { Task } from "./task.ts";

/** Where a submission comes from when no agent has to be started for it. */
export type GivenSource =
  /** A row of a predictions file. The task's kind makes a submission out of the edits and the reply. */
  | { type: "prediction"; edits: string; reply: string; ending: "finished" | "failed" }
  /** A predictions file has no row for the task, which counts as a failure. */
  | { type: "no-prediction" }
  /** Another harness has graded it. `record` is JSON data that only the reader of that format understands. */
  | { type: "graded-elsewhere"; format: string; record: unknown }
  /** A stored attempt, which goes before another judge. */
  | { type: "stored-attempt"; work: Work };

/** A run whose submissions exist already. An attempt that it does not list is left out of its score. */
export interface GivenRun {
  run: Run;
  attempts: { taskId: string; number: number; source: GivenSource }[];
}

/** Reads the records of one format that holds another harness's grades. It throws a fault where one is unreadable. */
export interface GradedRecordReader {
  name: string;
  readSubmission(record: unknown, task: Task, blobs: Blobs): Promise<unknown>;
  readGrade(record: unknown, task: Task, blobs: Blobs): Promise<Grade>;
}
