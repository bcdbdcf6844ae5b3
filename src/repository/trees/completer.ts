import type { Repository } from "../repository.ts";
import { LargeFiles, usesLfs } from "./large-files.ts";
import type { SubmoduleAndLfsFetcher } from "./submodule-and-lfs-fetcher.ts";
import { Submodules } from "./submodules.ts";
import type { Tree } from "./tree.ts";

/** Adds submodules and Git LFS files to a fresh checkout. Their addresses are read from the commit `trusted`. */
export type Complete = (checkout: string, tree: Tree, trusted: string) => Promise<void>;

export function completerOf(clone: Repository, fetcher: SubmoduleAndLfsFetcher): Complete {
  const submodules = new Submodules(clone, fetcher);
  const large = new LargeFiles(clone, fetcher);
  return async (checkout, tree, trusted) => {
    await submodules.fill(checkout, tree, trusted);
    if (await usesLfs(tree)) await large.fill(checkout, tree);
  };
}
