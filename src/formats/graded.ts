import type { Benchmark } from "../domain/benchmark.ts";
import type { GradedRecordReader } from "../domain/given-run.ts";
import type { Run } from "../domain/run.ts";
import type { Task } from "../domain/task.ts";

/** Files in which another harness has already graded. `name` is stored as the scaffold of their runs. */
export interface GradedFormat extends GradedRecordReader {
  /** Refuses a benchmark that the files cannot be about. */
  findRuns(path: string, request: GradedRequest): Promise<GradedRun[]>;
}

export interface GradedRequest {
  benchmark: Benchmark;
  /** The tasks that were chosen. */
  tasks: Task[];
  /** What the user calls the run. */
  name: string | undefined;
  paper: boolean;
  /** Refuses files that have none of the benchmark's ids, and notes the ids that it lacks. */
  checkIds(ids: string[]): void;
  note(text: string): void;
}

export interface GradedRun {
  /** What the files say of the run. */
  run: Pick<Run, "agent"> & Partial<Pick<Run, "judge" | "gradingIsolation">>;
  /** A hash of the files, so that other files make another run. */
  content: string;
  /** What `readSubmission` and `readGrade` are given, by task id. A task without one is left out of the score. */
  records: Map<string, unknown>;
}
