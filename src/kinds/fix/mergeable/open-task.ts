import { Fault } from "../../../domain/errors.ts";
import type { Task } from "../../../domain/task.ts";
import { testFileMatcher } from "../../../repository/history/test-files.ts";
import { applySubmission } from "../../../repository/patches/apply-submission.ts";
import { baseTree } from "../../../repository/trees/base-tree.ts";
import type { TreeEditor } from "../../../repository/trees/tree-editor.ts";
import type { Tools } from "../../kind.ts";
import { type FixKey, ProvedKey } from "../key.ts";
import { readPatch, type TaskUnderCheck } from "./patch.ts";

/** Reads a task's base commit and its real change. */
export async function openTask(
  editor: TreeEditor,
  task: Task<FixKey>,
  { blobs }: Pick<Tools, "blobs">,
): Promise<TaskUnderCheck> {
  const treeish = await baseTree(editor, task, blobs);
  const base = { treeish, tree: await editor.read(treeish) };
  let real = treeish;
  for (const blob of [task.key.patch, task.key.testPatch]) {
    const applied = await applySubmission(editor, real, await blobs.get(blob));
    if ("refusal" in applied) throw new Fault("broken-task", "The task's own patches do not apply.", { retry: false });
    real = applied.tree;
  }
  const overrides = ProvedKey.shape.testFiles.safeParse(task.key.testFiles).data ?? { include: [], exclude: [] };
  const isTest = testFileMatcher(overrides);
  return { editor, brief: task.brief.prompt, base, real: await readPatch(editor, base, real), isTest };
}
