import type { Attempt } from "../core/attempt.ts";
import type { Blobs } from "../core/blobs.ts";
import type { Mark } from "../core/mark.ts";
import type { Task } from "../core/task.ts";
import { readTranscript } from "../core/transcript.ts";
import type { Kind } from "../kinds/kind.ts";
import { transcriptMarks } from "../report/transcript-marks.ts";

/** What the grader, the submission and the transcript show of how an attempt went about its task. */
export async function marksOf({ work, grades }: Attempt, task: Task, kind: Kind, blobs: Blobs): Promise<Mark[]> {
  if (!work) return [];
  const events = readTranscript(work.transcript ? `${await blobs.get(work.transcript)}` : "");
  return [
    ...grades.flatMap(({ marks = [] }) => marks),
    ...((await kind.marksOf?.(task, work.submission, blobs)) ?? []),
    ...transcriptMarks(events, task.proposal !== undefined),
  ];
}
