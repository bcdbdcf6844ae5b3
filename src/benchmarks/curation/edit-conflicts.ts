import { groupBy } from "../../common/grouping.ts";
import { hashBytes } from "../../common/hash.ts";
import type { Label } from "../../domain/label.ts";
import type { Identified } from "./undone-labels.ts";

/**
 * The ids of the tasks on which a merge has put one side's last edit aside for an edit that was not made from it.
 * `merged` are the labels that count, oldest first, and each of `sides` holds the ids of one side's labels.
 */
export function editConflicts(merged: Identified[], sides: Set<string>[]): string[] {
  const edits = merged.filter(({ label }) => label.sort === "edit");
  return [...groupBy(edits, ({ label }) => label.task)].flatMap(([task, own]) => {
    const seen = briefsBehindLast(own.map(({ label }) => label));
    const lastOfEach = sides.flatMap((side) => own.findLast(({ id }) => side.has(id)) ?? []);
    return lastOfEach.some(({ label }) => !seen.has(hashBytes(label.value))) ? task : [];
  });
}

/** The hashes of the last edit's brief, of the brief that it was made from, and so on. */
function briefsBehindLast(edits: Label[]): Set<string | undefined> {
  const seen = new Set<string | undefined>([hashBytes(edits.at(-1)?.value ?? "")]);
  for (const { value, editedBrief } of edits.toReversed()) if (seen.has(hashBytes(value))) seen.add(editedBrief);
  return seen;
}
