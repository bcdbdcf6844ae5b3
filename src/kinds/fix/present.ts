import type { Block, LineNote } from "../../domain/block.ts";
import { assessedChecks, type Grade } from "../../domain/grade.ts";
import type { Task } from "../../domain/task.ts";
import type { FixKey, FixSubmission } from "./key.ts";

/** The evidence of the checks, for the lines of the patch. */
function notesIn(grade: Grade | undefined): { notes?: LineNote[] } {
  const notes = assessedChecks(grade).flatMap(({ name, findings }) =>
    findings.map((finding) => ({ ...finding, text: `${name}: ${finding.text}` })),
  );
  return notes.length > 0 ? { notes } : {};
}

export const present = {
  reference: ({ key }: Task<FixKey>): Block[] => [
    { type: "diff", title: "The real fix", blob: key.patch },
    { type: "diff", title: "The hidden tests", blob: key.testPatch },
  ],
  submission: (_task: Task<FixKey>, { patch }: FixSubmission, grade?: Grade): Block[] => [
    patch
      ? { type: "diff", title: "Its patch", blob: patch, ...notesIn(grade) }
      : { type: "text", title: "", text: "It changed nothing." },
  ],
};
