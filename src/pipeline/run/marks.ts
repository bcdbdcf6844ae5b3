import type { Attempt } from "../../domain/attempt.ts";
import type { Blobs } from "../../domain/blobs.ts";
import type { Mark } from "../../domain/mark.ts";
import type { Task } from "../../domain/task.ts";
import { readTranscript } from "../../domain/transcript.ts";
import type { Kind } from "../../kinds/kind.ts";
import { patchMarks } from "../../kinds/patches.ts";
import { transcriptMarks } from "../../report/transcript-marks.ts";

/** What the grader, the submission and the transcript show of how an attempt went about its task. */
export async function marksOf({ work, grades }: Attempt, task: Task, kind: Kind, blobs: Blobs): Promise<Mark[]> {
  if (!work) return [];
  const transcript = work.transcript ? await blobs.get(work.transcript) : "";
  const events = readTranscript(transcript.toString());
  return [
    ...grades.flatMap(({ marks = [] }) => marks),
    ...(await patchMarks(kind, task, work.submission, blobs)),
    ...transcriptMarks(events, task.proposal !== undefined),
  ];
}
