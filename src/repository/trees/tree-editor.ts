import { isUtf8 } from "node:buffer";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { memoUnlessFailed } from "../../common/memo.ts";
import { type Scratch, scratch } from "../../system/scratch.ts";
import { diffSections } from "../diffs/parse-diff.ts";
import { type GitOptions, git, gitLine, tryGit } from "../git.ts";
import type { Repository } from "../repository.ts";
import { createGitDir } from "./git-dir.ts";
import { Tree } from "./tree.ts";

const KEPT_TREES = 4;
const STATUS_BY_LETTER: Record<string, Difference["status"]> = { A: "added", D: "removed" };

/** One path in which two trees differ. */
export interface Difference {
  path: string;
  /** The path's bytes, one character each, since a name need not be UTF-8. */
  rawPath: string;
  status: "added" | "removed" | "modified";
  /** The mode and id on the second side; zeros if it was removed. */
  entry: string;
}

/**
 * Makes new trees out of a repository's, in a private object store. Nothing here goes through a work tree,
 * so bytes stay bytes, and a symbolic link in a patch cannot send a write elsewhere. Use it for one thing at a time.
 */
export class TreeEditor implements AsyncDisposable {
  readonly options: GitOptions;
  /** The tree that the index holds, if that is known. */
  private indexed: string | undefined;
  private readonly trees = new Map<string, Promise<Tree>>();

  private constructor(
    private readonly folder: Scratch,
    repository: Repository,
  ) {
    this.options = { cwd: folder.path, env: { ...repository.options.env, GIT_DIR: folder.path } };
  }

  static async open(repository: Repository): Promise<TreeEditor> {
    const folder = await scratch();
    await createGitDir(folder.path, { bare: true, format: await repository.format() });
    await mkdir(join(folder.path, "objects/info"));
    await writeFile(join(folder.path, "objects/info/alternates"), `${join(repository.gitDir, "objects")}\n`);
    await writeFile(join(folder.path, "all-binary"), "* -diff\n");
    return new TreeEditor(folder, repository);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.folder[Symbol.asyncDispose]();
  }

  get gitDir(): string {
    return this.folder.path;
  }

  read(treeish: string): Promise<Tree> {
    if (this.trees.size >= KEPT_TREES && !this.trees.has(treeish)) this.trees.clear();
    return memoUnlessFailed(this.trees, treeish, () => Tree.read(treeish, this.options));
  }

  /** Fills the index with a tree, for git commands that then change it. */
  async load(tree: string): Promise<void> {
    const isLoaded = this.indexed === tree;
    this.indexed = undefined;
    if (!isLoaded) await git(["read-tree", tree], this.options);
  }

  /** The whole hash of a commit. */
  resolve(prefix: string): Promise<string> {
    return gitLine(["rev-parse", "--verify", `${prefix}^{commit}`], this.options);
  }

  empty(): Promise<string> {
    return gitLine(["mktree"], { ...this.options, input: "" });
  }

  /** Applies all of the patch, or none of it. */
  async apply(tree: string, patch: Uint8Array, flags: string[] = []): Promise<{ tree: string } | { refusal: string }> {
    if (patch.length === 0) return { tree };
    await this.load(tree);
    const args = ["apply", "--cached", "--whitespace=nowarn", ...flags, "-"];
    const { ok, stderr } = await tryGit(args, { ...this.options, input: patch });
    if (!ok) return { refusal: stderr };
    const written = await tryGit(["write-tree", "--missing-ok"], this.options);
    if (!written.ok) return { refusal: written.stderr };
    this.indexed = written.stdout.toString().trim();
    return { tree: this.indexed };
  }

  async differences(from: string, to: string): Promise<Difference[]> {
    const raw = await git(["diff-tree", "-r", "-z", "--raw", "--no-renames", from, to], this.options);
    return [...raw.toString("latin1").matchAll(/:\d+ (\d+) \w+ (\w+) (\w)\0([^\0]+)\0/g)].map(
      ([, mode, id, letter = "", rawPath = ""]) => ({
        path: Buffer.from(rawPath, "latin1").toString(),
        rawPath,
        status: STATUS_BY_LETTER[letter] ?? "modified",
        entry: `${mode} ${id}`,
      }),
    );
  }

  /** `tree` with each of those paths as it is on the second side of its difference. */
  async edit(tree: string, changes: Pick<Difference, "rawPath" | "entry">[]): Promise<string> {
    if (changes.length === 0) return tree;
    await this.load(tree);
    const input = Buffer.from(changes.map(({ entry, rawPath }) => `${entry}\t${rawPath}\0`).join(""), "latin1");
    await git(["update-index", "-z", "--index-info"], { ...this.options, input });
    this.indexed = await gitLine(["write-tree", "--missing-ok"], this.options);
    return this.indexed;
  }

  /** `tree` with the chosen paths as they are in `from`, which includes being absent. */
  async graft(tree: string, from: string, choose: (path: string) => boolean): Promise<string> {
    const chosen = (await this.differences(tree, from)).filter(({ path }) => choose(path));
    return this.edit(tree, chosen);
  }

  /** `treeish` without the files whose content the repository has lost. */
  async withoutLost(treeish: string): Promise<string> {
    const args = ["rev-list", "--objects", "--quiet", "--missing=print", `${treeish}^{tree}`];
    const lost = new Set((await gitLine(args, this.options)).match(/(?<=^\?)\w+/gm));
    const tree = await this.read(treeish);
    return this.graft(treeish, await this.empty(), (path) => lost.has(tree.id(path) ?? ""));
  }

  async write(tree: string, path: string, content: string | Uint8Array, executable = false): Promise<string> {
    const id = await gitLine(["hash-object", "-w", "--stdin"], { ...this.options, input: content });
    const entry = `${executable ? 100755 : 100644} ${id}`;
    return this.edit(tree, [{ entry, rawPath: Buffer.from(path).toString("latin1") }]);
  }

  /** A patch that is always valid UTF-8, so that JSON can carry it: text in other encodings goes as binary. */
  async diff(from: string, to: string): Promise<Buffer> {
    const args = ["diff-tree", "-p", "--binary", "--no-renames", from, to];
    const patch = await git(args, this.options);
    if (isUtf8(patch)) return patch;
    const attributes = `core.attributesFile=${join(this.folder.path, "all-binary")}`;
    const binary = fileSections(await git(["-c", attributes, ...args], this.options));
    return Buffer.concat(fileSections(patch).map((text, index) => (isUtf8(text) ? text : (binary[index] as Buffer))));
  }
}

function fileSections(patch: Buffer): Buffer[] {
  return diffSections(patch.toString("latin1")).map((section) => Buffer.from(section, "latin1"));
}
