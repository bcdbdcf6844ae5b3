import { existsSync } from "node:fs";
import { join } from "node:path";
import { gitLine, tryGit } from "../git.ts";
import type { Repository } from "../repository.ts";
import { LargeFiles } from "./large-files.ts";
import { Submodules, type Whence } from "./submodules.ts";
import type { Tree } from "./tree.ts";

/** Adds to a fresh checkout what its tree only points to. `trusted` is a commit of the history, which says where that is. */
export type Complete = (checkout: string, tree: Tree, trusted: string) => Promise<void>;

/** `location` is where the clone was made from. */
export async function completerOf(clone: Repository, location: string): Promise<Complete> {
  const whence = await whenceOf(location);
  const [submodules, large] = [new Submodules(join(clone.gitDir, "submodules"), whence), new LargeFiles(clone, whence)];
  return async (checkout, tree, trusted) => {
    if (tree.submodules.size > 0) await submodules.fill(checkout, tree, await clone.tree(trusted));
    await large.fill(checkout, tree);
  };
}

async function whenceOf(location: string): Promise<Whence> {
  if (!location || !existsSync(location)) return { gitDir: undefined, location };
  const options = { cwd: location, asUser: true };
  const gitDir = await gitLine(["rev-parse", "--path-format=absolute", "--git-common-dir"], options).catch(
    () => undefined,
  );
  const remote = `${(await tryGit(["config", "remote.origin.url"], options)).stdout}`.trim();
  return { gitDir, location: remote || location };
}
