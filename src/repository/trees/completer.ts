import { existsSync } from "node:fs";
import { join } from "node:path";
import { gitLine, tryGit } from "../git.ts";
import type { Repository } from "../repository.ts";
import { LargeFiles, usesLfs } from "./large-files.ts";
import { Submodules, type Whence } from "./submodules.ts";
import type { Tree } from "./tree.ts";

/** Adds to a fresh checkout what its tree only points to. `trusted` is a commit of the history, which says where that is. */
export type Complete = (checkout: string, tree: Tree, trusted: string) => Promise<void>;

/** `location` is where the clone was made from. */
export function completerOf(clone: Repository, location: string): Complete {
  let opened: ReturnType<typeof fillersOf> | undefined;
  const fillers = () => (opened ??= fillersOf(clone, location));
  return async (checkout, tree, trusted) => {
    if (tree.submodules.size > 0) await (await fillers()).submodules.fill(checkout, tree, await clone.tree(trusted));
    if (await usesLfs(tree)) await (await fillers()).large.fill(checkout, tree);
  };
}

async function fillersOf(clone: Repository, location: string) {
  const whence = await whenceOf(location);
  return { submodules: new Submodules(join(clone.gitDir, "submodules"), whence), large: new LargeFiles(clone, whence) };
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
