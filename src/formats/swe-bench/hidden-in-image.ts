import { shellWord } from "../../common/shell-word.ts";
import type { Blobs } from "../../domain/blobs.ts";
import type { Task } from "../../domain/task.ts";
import type { Repository } from "../../repository/repository.ts";
import { TreeEditor } from "../../repository/trees/tree-editor.ts";
import { hideFailingTests } from "./hidden-tests.ts";
import { OFFICIAL, OfficialKey } from "./key.ts";

/** How an exported task of SWE-smith keeps its failing tests from the agent. */
export interface HiddenInImage {
  /** Some are inside source files, which a script cannot put back. */
  isInSource: boolean;
  /** Shell commands that take the tests out of the image's checkout, with all that was compiled from the sound code. */
  remove: string[];
  /** The patch that adds them again, and the shell lines that do so, given where that patch is. */
  patch: Buffer;
  restore(patchFile: string): string[];
}

/** Undefined for a task of any other set. */
export async function hiddenInImage(
  task: Task,
  blobs: Blobs,
  repositoryOf: (task: Task) => Promise<Repository>,
): Promise<HiddenInImage | undefined> {
  const key = task.grader === OFFICIAL ? OfficialKey.parse(task.key) : undefined;
  if (key?.family !== "smith") return undefined;
  await using editor = await TreeEditor.open(await repositoryOf(task));
  const { whole, shown, removed, stripped } = await hideFailingTests(editor, { ...task, key }, blobs);
  const files = removed.map(shellWord).join(" ");
  const caches =
    "find . '(' -name __pycache__ -o -name .pytest_cache -o -path './build/lib*' ')' -prune -exec rm -rf {} +";
  // The script puts the listed tests back from the last commit, so they must be in it.
  const restore = (patchFile: string) => [
    `rm -rf -- ${files}`,
    `git apply ${shellWord(patchFile)}`,
    `git add -f -- ${files}`,
    `git -c user.name=user -c user.email=user@localhost commit -qn -m Tests -- ${files}`,
  ];
  return {
    isInSource: stripped.length > 0,
    remove: [`rm -f -- ${files}`, caches],
    patch: await editor.diff(shown, whole),
    restore: (patchFile) => (removed.length > 0 ? restore(patchFile) : []),
  };
}
