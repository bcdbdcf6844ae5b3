import type { TreeEditor } from "../trees/tree-editor.ts";
import { repairPatch } from "./repair-patch.ts";

export type Applied = { tree: string; repairs: string[] } | { refusal: string };

/** Applies a submitted patch to `base`, repairing it if it needs that. Each try starts from the clean tree. */
export async function applySubmission(editor: TreeEditor, base: string, patch: Buffer): Promise<Applied> {
  if (patch.toString("latin1").trim() === "") return { tree: base, repairs: [] };
  const repaired = await repairPatch(patch, await editor.read(base));
  const asGiven = { patch, repairs: [], flags: [] };
  const strict = { ...repaired, flags: [] };
  // Git insists that a hunk with no context after it ends the file, which a trimmed hunk does not.
  const loose = {
    ...repaired,
    repairs: [...repaired.repairs, "allowed hunks without context"],
    flags: ["--unidiff-zero"],
  };
  // Git takes the lines beyond a hunk's count for prose, and would silently apply only part of such a patch.
  const variants = repaired.repairs.includes("corrected hunk counts")
    ? [strict, loose, asGiven]
    : [asGiven, strict, loose];

  let refusal = "";
  for (const variant of variants) {
    const result = await editor.apply(base, variant.patch, variant.flags);
    if ("tree" in result)
      return {
        tree: result.tree,
        repairs: variant === asGiven ? repaired.repairs.filter(isAroundPatch) : variant.repairs,
      };
    refusal ||= result.refusal;
  }
  return { refusal };
}

/** Git skips text around a patch by itself, but that is still recorded as a repair. */
function isAroundPatch(repair: string): boolean {
  return repair === "removed text around the patch";
}
