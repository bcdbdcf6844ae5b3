import type { Work } from "../../domain/attempt.ts";
import type { Blobs } from "../../domain/blobs.ts";
import type { Grade } from "../../domain/grade.ts";
import type { Task } from "../../domain/task.ts";
import { readTranscript } from "../../domain/transcript.ts";
import type { DiagnosingKind } from "../../kinds/diagnosing.ts";

/** The grade with the kind's diagnosis. That is quick and free, so every command works it out anew. */
export async function withDiagnosis(
  grade: Grade,
  { task, work }: { task: Task; work: Work | null },
  kind: DiagnosingKind,
  blobs: Blobs,
): Promise<Grade> {
  if (!kind.diagnose) return grade;
  const events = readTranscript(work?.transcript ? `${await blobs.get(work.transcript)}` : "");
  const typed = { ...task, key: kind.schemas.key.parse(task.key) };
  return kind.diagnose(typed, { grade, submission: work?.submission, ending: work?.ending, events }, blobs);
}
