import type { Blobs } from "../../domain/blobs.ts";
import { Fault } from "../../domain/errors.ts";
import type { Proposed } from "../../domain/proposal.ts";
import { gitLine, tryGit } from "../git.ts";
import type { TreeEditor } from "./tree-editor.ts";

/** The trees on either side of a proposal. */
export async function proposedTrees(
  editor: TreeEditor,
  base: string,
  { head, first, patch }: Omit<Proposed, "content">,
  blobs: Blobs,
): Promise<{ before: string; after: string }> {
  if (head) return { before: first ? await startOf(editor, base, first, head) : base, after: head };
  const applied = await editor.apply(base, patch ? await blobs.get(patch) : Buffer.alloc(0));
  if ("refusal" in applied)
    throw new Fault("broken-task", "The task's own patch does not apply.", { log: applied.refusal });
  return { before: base, after: applied.tree };
}

/** A branch that merged its target in holds other people's work too, and then starts at what it merged. */
async function startOf({ options }: TreeEditor, target: string, first: string, head: string): Promise<string> {
  const parent = await gitLine(["rev-parse", `${first}^`], options);
  const merges = await gitLine(["rev-list", "--merges", "--first-parent", `${parent}..${head}`], options);
  if (merges === "") return parent;
  const fork = (await tryGit(["merge-base", head, target, parent], options)).stdout.toString().trim();
  const holdsOwnWork = fork && (await tryGit(["merge-base", "--is-ancestor", first, fork], options)).ok;
  return fork && !holdsOwnWork ? fork : parent;
}
