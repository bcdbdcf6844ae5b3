import type { Blobs } from "../domain/blobs.ts";
import type { Mark } from "../domain/mark.ts";
import type { Task } from "../domain/task.ts";
import { applySubmission } from "../repository/patches/apply-submission.ts";
import { TreeEditor } from "../repository/trees/tree-editor.ts";
import type { AttemptingKind } from "./attempting.ts";
import { nearCopy } from "./near-copy.ts";
import type { SubmittedChange } from "./source.ts";
import type { Tools } from "./tools.ts";

/** Marks a submitted patch that nearly copies the reference. A submission that is no patch gets no mark. */
export async function patchMarks(kind: AttemptingKind, task: Task, submission: unknown, blobs: Blobs): Promise<Mark[]> {
  const patches = kind.patchesOf?.(task.key, submission);
  if (!patches?.submitted) return [];
  const submitted = await blobs.get(patches.submitted);
  const reference = await blobs.get(patches.reference);
  return nearCopy(submitted.toString(), reference.toString());
}

/** The submitted patch, repaired and as git would write it. Undefined if it changes nothing or does not apply. */
export async function submittedChange(
  kind: AttemptingKind,
  task: Task,
  submission: unknown,
  { repository, blobs }: Pick<Tools, "repository" | "blobs">,
): Promise<SubmittedChange | undefined> {
  const patches = kind.patchesOf?.(task.key, submission);
  if (!patches?.submitted || task.basePatch) return undefined;
  await using editor = await TreeEditor.open(repository);
  const applied = await applySubmission(editor, task.base, await blobs.get(patches.submitted));
  if (!("tree" in applied)) return undefined;
  const patch = await editor.diff(task.base, applied.tree);
  if (patch.length === 0) return undefined;
  return { patch: await blobs.put(patch), reference: patches.reference };
}
