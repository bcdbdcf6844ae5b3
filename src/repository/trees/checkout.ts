import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { lastLine } from "../../common/lines.ts";
import { Fault } from "../../domain/errors.ts";
import { git, gitLine, tryGit } from "../git.ts";
import { createGitDir } from "./git-dir.ts";
import type { TreeEditor } from "./tree-editor.ts";

const DATE = "2000-01-01T00:00:00Z";

/**
 * Makes `folder` a new repository whose one commit holds `treeish`. Only that tree's objects are copied in,
 * so there is no later history to find and none to delete. With `before`, that tree comes first, as the branch `base`.
 */
export async function checkOut(
  editor: TreeEditor,
  treeish: string,
  folder: string,
  { before, tag }: { before?: string | undefined; tag?: string | undefined } = {},
): Promise<void> {
  const gitDir = join(folder, ".git");
  await createGitDir(gitDir, { bare: false, format: treeish.length === 64 ? "sha256" : "sha1" });
  const dates = { GIT_AUTHOR_DATE: DATE, GIT_COMMITTER_DATE: DATE };
  const commitOf = (tree: string, ...args: string[]) =>
    gitLine(["commit-tree", ...args, `${tree}^{tree}`], {
      ...editor.options,
      env: { ...editor.options.env, ...dates },
    });
  const root = await commitOf(before ?? treeish, "-m", "Initial commit");
  const commit = before ? await commitOf(treeish, "-p", root, "-m", "The proposed change") : root;
  const own = { GIT_DIR: gitDir, GIT_WORK_TREE: folder };
  const borrowing = {
    ...editor.options.env,
    ...own,
    GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(join(editor.gitDir, "objects")),
  };
  // The pack is short-lived, so it is neither compressed nor flushed to the disk.
  const pack = ["-c", "core.fsync=none", "pack-objects", "--quiet", "--revs", "--window=0", "--compression=0"];
  const { ok, stderr } = await tryGit([...pack, join(gitDir, "objects/pack/pack")], {
    cwd: folder,
    env: borrowing,
    input: `${commit}\n`,
  });
  if (!ok) {
    const whole = await editor.withoutLost(treeish);
    const earlier = before && (await editor.withoutLost(before));
    if (whole !== treeish || earlier !== before) return checkOut(editor, whole, folder, { before: earlier, tag });
    throw new Fault("git-failed", `git pack-objects failed: ${lastLine(stderr)}`, { log: stderr });
  }
  await writeFile(join(gitDir, "refs/heads/main"), `${commit}\n`);
  if (before) await writeFile(join(gitDir, "refs/heads/base"), `${root}\n`);
  await git(["read-tree", "--reset", "-u", commit], { cwd: folder, env: own });
  if (tag)
    await git(["tag", "--annotate", "--message=Release", "--", tag, root], { cwd: folder, env: { ...own, ...dates } });
}
