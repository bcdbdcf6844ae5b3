import { constants, existsSync } from "node:fs";
import { chmod, copyFile, mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { hashBytes } from "../../core/hash.ts";
import { memo } from "../../core/memo.ts";
import { scratch } from "../../core/scratch.ts";
import { tryGit } from "../git.ts";
import type { Repository } from "../repository.ts";
import type { Whence } from "./submodules.ts";
import type { Tree } from "./tree.ts";

const POINTER = /^version https:\/\/git-lfs\.\S+\noid sha256:([0-9a-f]{64})\nsize (\d+)\n$/;
/** Each workspace gets a copy. */
const LARGEST = 100 * 2 ** 20;

const placeOf = (gitDir: string, id: string) => join(gitDir, "lfs/objects", id.slice(0, 2), id.slice(2, 4), id);

export async function usesLfs(tree: Tree): Promise<boolean> {
  const files = tree.paths.filter((path) => /(^|\/)\.gitattributes$/.test(path));
  return files.length > 0 && (await tree.texts(files)).some((text) => text.includes("filter=lfs"));
}

/** Puts the content of Git LFS pointers in their place. It is kept beside our copy of the repository. */
export class LargeFiles {
  private readonly obtained = new Map<string, Promise<boolean>>();

  constructor(
    private readonly clone: Repository,
    private readonly whence: Whence,
  ) {}

  /** One that cannot be had stays a pointer. */
  async fill(checkout: string, tree: Tree): Promise<void> {
    const { stdout } = await tryGit(["grep", "--cached", "-lzI", "^oid sha256:"], { cwd: checkout });
    const filled: string[] = [];
    for (const path of `${stdout}`.split("\0").filter((one) => tree.has(one) && !tree.isLink(one))) {
      const pointer = await tree.text(path);
      const [, id, size] = POINTER.exec(pointer) ?? [];
      if (!id || Number(size) > LARGEST || !(await memo(this.obtained, id, () => this.obtain(id, pointer)))) continue;
      await copyFile(placeOf(this.clone.gitDir, id), join(checkout, path), constants.COPYFILE_FICLONE);
      await chmod(join(checkout, path), tree.isExecutable(path) ? 0o755 : 0o644);
      filled.push(`${path}\0`);
    }
    await tryGit(["update-index", "--assume-unchanged", "-z", "--stdin"], { cwd: checkout, input: filled.join("") });
  }

  private async obtain(id: string, pointer: string): Promise<boolean> {
    const { clone, whence } = this;
    const file = placeOf(clone.gitDir, id);
    if (existsSync(file)) return true;
    const own = whence.gitDir && (await readFile(placeOf(whence.gitDir, id)).catch(() => undefined));
    const download = () =>
      tryGit(["-c", `remote.origin.url=${whence.location}`, "lfs", "smudge"], {
        ...{ ...clone.options, asUser: true, input: pointer },
        env: { ...clone.options.env, GIT_TERMINAL_PROMPT: "0" },
      });
    const content = own || (await download()).stdout;
    if (hashBytes(content) !== id) return false;
    await using work = await scratch(clone.gitDir);
    await writeFile(join(work.path, id), content);
    await mkdir(dirname(file), { recursive: true });
    await rename(join(work.path, id), file);
    return true;
  }
}
