import type { Repository } from "../repository.ts";
import { LargeFiles, usesLfs } from "./large-files.ts";
import type { SubmoduleAndLfsFetcher } from "./submodule-and-lfs-fetcher.ts";
import { Submodules } from "./submodules.ts";
import type { Tree } from "./tree.ts";

/** Adds to a fresh checkout what its tree only points to. `trusted` is a commit of the history, which says where that is. */
export type Complete = (checkout: string, tree: Tree, trusted: string) => Promise<void>;

export function completerOf(clone: Repository, fetcher: SubmoduleAndLfsFetcher): Complete {
  const submodules = new Submodules(clone, fetcher);
  const large = new LargeFiles(clone, fetcher);
  return async (checkout, tree, trusted) => {
    await submodules.fill(checkout, tree, trusted);
    if (await usesLfs(tree)) await large.fill(checkout, tree);
  };
}
