import type { Task } from "../../domain/task.ts";
import { TreeEditor } from "../../repository/trees/tree-editor.ts";
import type { SubmittedChange, Tools } from "../kind.ts";
import type { FixKey, FixSubmission } from "./key.ts";
import { applySubmission } from "./patches/apply-submission.ts";

/** A submitted patch as git would write it, with its repairs made. */
export async function asChange(
  { base, basePatch, key }: Task<FixKey>,
  { patch }: FixSubmission,
  { repository, blobs }: Pick<Tools, "repository" | "blobs">,
): Promise<SubmittedChange | undefined> {
  if (!patch || basePatch) return undefined;
  await using editor = await TreeEditor.open(repository);
  const applied = await applySubmission(editor, base, await blobs.get(patch));
  const written = "tree" in applied ? await editor.diff(base, applied.tree) : "";
  return written.length > 0 ? { patch: await blobs.put(written), reference: key.patch } : undefined;
}
