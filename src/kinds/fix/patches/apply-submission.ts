import type { TreeEditor } from "../../../repository/trees/tree-editor.ts";
import { repairPatch } from "./repair-patch.ts";

export type Applied = { tree: string; repairs: string[] } | { refusal: string };

/** Applies a submitted patch to `base`, repairing it if it needs that. Each try starts from the clean tree. */
export async function applySubmission(editor: TreeEditor, base: string, patch: Buffer): Promise<Applied> {
  if (patch.toString("latin1").trim() === "") return { tree: base, repairs: [] };
  const repaired = await repairPatch(patch, await editor.read(base));
  const asGiven = { patch, repairs: [], flags: [] };
  const mended = { ...repaired, flags: [] };
  // Git insists that a hunk with no context after it ends the file, which a trimmed hunk does not.
  const loose = {
    ...repaired,
    repairs: [...repaired.repairs, "allowed hunks without context"],
    flags: ["--unidiff-zero"],
  };
  // Git takes the lines beyond a hunk's count for prose, and would apply part of such a patch without a word.
  const tries = repaired.repairs.includes("corrected hunk counts")
    ? [mended, loose, asGiven]
    : [asGiven, mended, loose];

  let refusal = "";
  for (const one of tries) {
    const result = await editor.apply(base, one.patch, one.flags);
    if ("tree" in result)
      return { tree: result.tree, repairs: one === asGiven ? repaired.repairs.filter(isAroundPatch) : one.repairs };
    refusal ||= result.refusal;
  }
  return { refusal };
}

/** Git passes over prose by itself, and it is still worth recording. */
function isAroundPatch(repair: string): boolean {
  return repair === "removed text around the patch";
}
