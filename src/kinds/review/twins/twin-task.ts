import { proposedTrees } from "../../../repository/trees/proposed-trees.ts";
import { TreeEditor } from "../../../repository/trees/tree-editor.ts";
import type { Proved, Tools } from "../../kind.ts";
import type { Finding, ReviewKey } from "../key.ts";
import { makeTask, type ReviewDraft } from "../mining/make-task.ts";
import { shownDiff } from "../mining/shown-diff.ts";
import type { FoldedFix } from "./twin-step.ts";

/** The faulty change's task with the fix of `finding` folded in. A reviewer gets the same in all but the code. */
export async function twinTask(
  faulty: ReviewDraft,
  finding: Finding,
  { patch, twinPlaces }: FoldedFix,
  { repository, blobs }: Tools,
): Promise<Proved<ReviewKey>> {
  await using editor = await TreeEditor.open(repository);
  const { after } = await proposedTrees(editor, faulty.change, { patch: await blobs.put(patch) }, blobs);
  const diff = await shownDiff(editor.options, faulty.base, after);
  return makeTask(
    {
      ...faulty,
      findings: [],
      ofDefects: { repaired: { ...finding, places: twinPlaces } },
      proposal: { ...faulty.proposal, commits: [{ message: "", diff }], diff },
      proposed: { patch: await blobs.put(await editor.diff(faulty.base, after)) },
      tags: [],
      flags: [],
    },
    blobs,
  );
}
