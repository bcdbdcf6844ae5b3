import { hashBytes } from "../../../common/hash.ts";
import { type GradingFiles, withSections } from "../../../execution/validation/hidden-tests.ts";
import { diffSections } from "../../../repository/diffs/parse-diff.ts";
import type { TreeEditor } from "../../../repository/trees/tree-editor.ts";

export interface SplitChange {
  patch: Buffer;
  testPatch: Buffer;
}

/**
 * Two patches that lead from `base` to `fixed`, the fix first. Their order matters only where tests stand inside source
 * files. Git writes both, from trees, so no diff is ever cut by hand.
 */
export async function splitChange(
  editor: TreeEditor,
  base: string,
  fixed: string,
  { isJudging, sections }: Pick<GradingFiles, "isJudging" | "sections">,
): Promise<SplitChange> {
  const source = await withSections(
    editor,
    { submitted: await editor.graft(base, fixed, (path) => !isJudging(path)), trusted: base },
    sections.filter(({ holdsTests }) => holdsTests),
  );
  return { patch: await editor.diff(base, source), testPatch: await editor.diff(source, fixed) };
}

/** A hash of what a change adds and removes in code, whatever the line numbers. */
export function editsOf({ patch, testPatch }: SplitChange): string {
  const sections = diffSections(`${patch}${testPatch}`).filter((section) => !/^.*\.(md|rst)\n/.test(section));
  const edits = sections.map((section) =>
    section.includes("\nGIT binary patch\n")
      ? section
      : section.split("\n").filter((line) => /^(diff --git |[-+])/.test(line)),
  );
  return hashBytes(JSON.stringify(edits));
}
