import { firstLine } from "../../common/lines.ts";
import type { Blobs } from "../../domain/blobs.ts";
import { Fault } from "../../domain/errors.ts";
import type { Task } from "../../domain/task.ts";
import type { TreeEditor } from "./tree-editor.ts";

/** Returns the full hash of the commit or tree that a task starts from. */
export async function baseTree(
  editor: TreeEditor,
  task: Pick<Task, "base" | "basePatch">,
  blobs: Blobs,
): Promise<string> {
  const base = task.base.length < 40 ? await editor.resolve(task.base) : task.base;
  const applied = await editor.apply(base, task.basePatch ? await blobs.get(task.basePatch) : Buffer.alloc(0));
  if ("tree" in applied) return applied.tree;
  throw new Fault("broken-task", `The task's own patch does not apply: ${firstLine(applied.refusal)}`, {
    retry: false,
  });
}
