import type { Ending } from "../domain/attempt.ts";
import type { Blobs } from "../domain/blobs.ts";
import type { Grade } from "../domain/grade.ts";
import type { Task } from "../domain/task.ts";
import type { TranscriptEvent } from "../domain/transcript.ts";
import type { KindBase } from "./kind-base.ts";

/** What is stored of a graded attempt. Only the grade is there if nothing was submitted. */
export interface GradedWork {
  grade: Grade;
  submission?: unknown;
  ending?: Ending | undefined;
  events: TranscriptEvent[];
}

/** Returns the grade with its `diagnosis`, and with any further marks. It runs nothing, and asks no model. */
export type Diagnose<Key = unknown> = (task: Task<Key>, work: GradedWork, blobs: Blobs) => Promise<Grade>;

/** The part of a kind that says why attempts fail. */
export interface DiagnosingKind<Key = unknown, Submission = unknown> extends KindBase<Key, Submission> {
  diagnose?(...args: Parameters<Diagnose<Key>>): Promise<Grade>;
}
