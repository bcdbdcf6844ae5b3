import { hashBytes } from "../../../core/hash.ts";
import { diffSections } from "../../../repository/diffs/parse-diff.ts";
import type { TreeEditor } from "../../../repository/trees/tree-editor.ts";

export interface SplitChange {
  patch: Buffer;
  testPatch: Buffer;
}

/** Two patches to `base` that together make `fixed`. Git writes both, from trees, so no diff is ever cut by hand. */
export async function splitChange(
  editor: TreeEditor,
  base: string,
  fixed: string,
  isTest: (path: string) => boolean,
): Promise<SplitChange> {
  return {
    patch: await editor.diff(base, await editor.graft(base, fixed, (path) => !isTest(path))),
    testPatch: await editor.diff(base, await editor.graft(base, fixed, isTest)),
  };
}

/** Stands for what a change adds and removes in code, wherever in the files that falls. */
export function editsOf({ patch, testPatch }: SplitChange): string {
  const sections = diffSections(`${patch}${testPatch}`).filter((section) => !/^.*\.(md|rst)\n/.test(section));
  const edits = sections.map((section) =>
    section.includes("\nGIT binary patch\n")
      ? section
      : section.split("\n").filter((line) => /^(diff --git |[-+])/.test(line)),
  );
  return hashBytes(JSON.stringify(edits));
}
