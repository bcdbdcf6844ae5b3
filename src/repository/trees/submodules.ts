import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { memoUnlessFailed } from "../../common/memo.ts";
import { scratch } from "../../system/scratch.ts";
import { git } from "../git.ts";
import type { Repository } from "../repository.ts";
import {
  type SubmoduleAndLfsFetcher,
  type SubmoduleRoute,
  submoduleStore,
  submodulesIn,
} from "./submodule-and-lfs-fetcher.ts";
import type { Tree } from "./tree.ts";

const DEEPEST = 4;

/** Fills the folders of submodules with their files, and none of their history. */
export class Submodules {
  private readonly obtained = new Map<string, Promise<boolean>>();

  constructor(
    private readonly clone: Repository,
    private readonly fetcher: SubmoduleAndLfsFetcher,
  ) {}

  /** Addresses are read only from the commit `trusted`, since `tree` may be a submission's. An unavailable submodule stays empty. */
  async fill(checkout: string, tree: Tree, trusted: string, outer: SubmoduleRoute = []): Promise<void> {
    if (tree.submodules.size === 0 || outer.length >= DEEPEST) return;
    const store = await submoduleStore(this.clone);
    const declaring = outer.length > 0 ? tree : await this.clone.tree(trusted);
    for (const { name, path } of await submodulesIn(declaring, store)) {
      const commit = tree.submodules.get(path);
      const trail = [...outer, { commit: trusted, name }];
      if (!commit) continue;
      const isAvailable = await memoUnlessFailed(this.obtained, commit, () => this.obtain(store, commit, trail));
      if (!isAvailable) continue;
      await using work = await scratch();
      const folder = join(checkout, path);
      await mkdir(folder, { recursive: true });
      const env = { ...store.options.env, GIT_WORK_TREE: folder, GIT_INDEX_FILE: join(work.path, "index") };
      await git(["read-tree", "--reset", "-u", commit], { cwd: folder, env }).catch((error: unknown) => {
        // A repair of the store may have dropped the commit, so the job's next try has to ask for it again.
        this.obtained.delete(commit);
        throw error;
      });
      await this.fill(folder, await store.tree(commit), commit, trail);
    }
  }

  private async obtain(store: Repository, commit: string, trail: SubmoduleRoute): Promise<boolean> {
    if (!(await store.commit(commit))) await this.fetcher.bringSubmodule(commit, trail);
    return (await store.commit(commit)) !== undefined;
  }
}
