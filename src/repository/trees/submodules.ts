import { existsSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { join, posix, resolve } from "node:path";
import { memo } from "../../core/memo.ts";
import { fillOnce, scratch } from "../../core/scratch.ts";
import { git, tryGit } from "../git.ts";
import { URL_LIKE } from "../locate.ts";
import { Repository } from "../repository.ts";
import type { Tree } from "./tree.ts";

const DEEPEST = 4;

/** Where a repository came from: its git folder on this machine, if it has one, and what relative addresses start at. */
export interface Whence {
  gitDir: string | undefined;
  location: string;
}

/** Fills the folders of submodules with their files, and none of their history. */
export class Submodules {
  private readonly obtained = new Map<string, Promise<boolean>>();

  constructor(
    private readonly folder: string,
    private readonly whence: Whence,
  ) {}

  /** Addresses are read only from `trusted`, since `tree` may be a submission's. One that cannot be had stays empty. */
  async fill(checkout: string, tree: Tree, trusted: Tree, whence = this.whence, depth = 1): Promise<void> {
    if (tree.submodules.size === 0 || depth > DEEPEST) return;
    const store = await this.store();
    for (const { name, path, url } of await declaredIn(trusted, store)) {
      const commit = tree.submodules.get(path);
      const own = {
        gitDir: whence.gitDir && join(whence.gitDir, "modules", name),
        location: /^\.\.?\//.test(url) ? beside(whence.location, url) : url,
      };
      if (!commit || !(await memo(this.obtained, commit, () => obtain(store, commit, own)))) continue;
      await using work = await scratch();
      const folder = join(checkout, path);
      await mkdir(folder, { recursive: true });
      const env = { ...store.options.env, GIT_WORK_TREE: folder, GIT_INDEX_FILE: join(work.path, "index") };
      await git(["read-tree", "--reset", "-u", commit], { cwd: folder, env });
      const inner = await store.tree(commit);
      await this.fill(folder, inner, inner, own, depth + 1);
    }
  }

  private async store(): Promise<Repository> {
    const init = async (cwd: string) => void (await git(["init", "--quiet", "--bare", "--template="], { cwd }));
    return new Repository(await fillOnce(this.folder, init));
  }
}

async function declaredIn(tree: Tree, { options }: Repository) {
  const input = await tree.text(".gitmodules");
  const { stdout } = await tryGit(["config", "--file", "-", "--list", "-z"], { ...options, input });
  const values = new Map(`${stdout}`.split("\0").map((entry) => entry.split("\n", 2) as [string, string]));
  return [...values].flatMap(([key, path]) => {
    const name = /^submodule\.(.+)\.path$/.exec(key)?.[1];
    return name && !name.includes("..") ? { name, path, url: values.get(`submodule.${name}.url`) ?? "" } : [];
  });
}

function beside(location: string, relative: string): string {
  if (!URL_LIKE.test(location)) return resolve(location, relative);
  const [, host, path = ""] = /^(\w+:\/\/[^/]*|[^:]*:)(.*)/.exec(location) ?? [];
  return host + posix.join(path, relative);
}

/** The user's own copy first. A server that gives out no commit by its hash is asked for its branches. */
async function obtain(store: Repository, commit: string, { gitDir, location }: Whence): Promise<boolean> {
  const has = async () => (await store.commit(commit)) !== undefined;
  const places = [...(gitDir && existsSync(gitDir) ? [gitDir] : []), ...(location ? [location] : [])];
  for (const place of places) {
    for (const wanted of [`${commit}:refs/kept/${commit}`, `+refs/heads/*:refs/branches/${commit}/*`]) {
      if (await has()) return true;
      const args = ["-c", "protocol.version=2", "fetch", "--quiet", "--no-tags", "--no-auto-gc", "--", place, wanted];
      await tryGit(args, { ...store.options, asUser: true, env: { ...store.options.env, GIT_TERMINAL_PROMPT: "0" } });
    }
  }
  return has();
}
