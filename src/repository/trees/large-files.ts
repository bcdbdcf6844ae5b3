import { constants } from "node:fs";
import { chmod, copyFile, mkdir, rename, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { hashBytes } from "../../common/hash.ts";
import { memoUnlessFailed } from "../../common/memo.ts";
import { removeTree, scratch } from "../../system/scratch.ts";
import { tryGit } from "../git.ts";
import type { Repository } from "../repository.ts";
import { largeFilePath, readLargeFile, type SubmoduleAndLfsFetcher } from "./submodule-and-lfs-fetcher.ts";
import type { Tree } from "./tree.ts";

const POINTER = /^version https:\/\/git-lfs\.\S+\noid sha256:([0-9a-f]{64})\nsize (\d+)\n$/;
/** Larger files stay pointers, since each workspace gets its own copy. */
const LARGEST = 100 * 2 ** 20;

export async function usesLfs(tree: Tree): Promise<boolean> {
  const files = tree.paths.filter((path) => /(^|\/)\.gitattributes$/.test(path));
  return files.length > 0 && (await tree.texts(files)).some((text) => text.includes("filter=lfs"));
}

/** Puts the content of Git LFS pointers in their place. It is kept beside our copy of the repository. */
export class LargeFiles {
  private readonly obtained = new Map<string, Promise<boolean>>();

  constructor(
    private readonly clone: Repository,
    private readonly fetcher: SubmoduleAndLfsFetcher,
  ) {}

  /** A file that cannot be fetched stays a pointer. */
  async fill(checkout: string, tree: Tree): Promise<void> {
    const { stdout } = await tryGit(["grep", "--cached", "-lzI", "^oid sha256:"], { cwd: checkout });
    const filled: string[] = [];
    const candidates = `${stdout}`.split("\0").filter((path) => tree.has(path) && !tree.isLink(path));
    for (const path of candidates) {
      const pointer = await tree.text(path);
      const [, id, size] = POINTER.exec(pointer) ?? [];
      if (!id || Number(size) > LARGEST) continue;
      const isAvailable = await memoUnlessFailed(this.obtained, id, () => this.obtain(id, pointer));
      if (!isAvailable) continue;
      await copyFile(largeFilePath(this.clone.gitDir, id), join(checkout, path), constants.COPYFILE_FICLONE);
      await chmod(join(checkout, path), tree.isExecutable(path) ? 0o755 : 0o644);
      filled.push(`${path}\0`);
    }
    await tryGit(["update-index", "--assume-unchanged", "-z", "--stdin"], { cwd: checkout, input: filled.join("") });
  }

  private async obtain(id: string, pointer: string): Promise<boolean> {
    const { clone, fetcher } = this;
    const file = largeFilePath(clone.gitDir, id);
    if (await readLargeFile(clone.gitDir, id)) return true;
    await removeTree(file);
    const content = await fetcher.largeFile(id, pointer);
    if (hashBytes(content) !== id) return false;
    await using work = await scratch(clone.gitDir);
    await writeFile(join(work.path, id), content);
    await mkdir(dirname(file), { recursive: true });
    await rename(join(work.path, id), file);
    return true;
  }
}
