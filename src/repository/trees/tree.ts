import { posix } from "node:path";
import { inFolder, pathsIn } from "../../common/folders.ts";
import { memo } from "../../common/memo.ts";
import { decodeBlob } from "../../system/decode-text.ts";
import { type GitOptions, git } from "../git.ts";
import { readBlobs } from "./read-blobs.ts";

interface Entry {
  mode: string;
  id: string;
  size: number;
}

/** The files of one commit or tree, read from git objects. */
export class Tree {
  readonly paths: string[];
  /** The whole repository, for a tree that is one folder of it. */
  readonly top: Tree;
  private readonly contents = new Map<string, Promise<Buffer>>();
  private readonly folders = new Map<string, Tree>();

  private constructor(
    private readonly entries: Map<string, Entry>,
    /** The commit of each submodule, by its path in the repository. */
    readonly submodules: Map<string, string>,
    private readonly options: GitOptions,
    readonly folder = "",
    top?: Tree,
  ) {
    this.top = top ?? this;
    this.paths = top ? pathsIn(folder, top.paths) : [...entries.keys()];
  }

  static async read(treeish: string, options: GitOptions, { withSizes = false } = {}): Promise<Tree> {
    const args = ["ls-tree", "-r", "-z", "--full-tree", ...(withSizes ? ["--long"] : []), treeish];
    const entries = new Map<string, Entry>();
    const submodules = new Map<string, string>();
    for (const record of (await git(args, options)).toString().split("\0")) {
      const tab = record.indexOf("\t");
      const [mode = "", type, id = "", size] = record.slice(0, tab).split(/ +/);
      if (type === "blob") entries.set(record.slice(tab + 1), { mode, id, size: Number(size) });
      else if (type === "commit") submodules.set(record.slice(tab + 1), id);
    }
    return new Tree(entries, submodules, options);
  }

  /** A folder as a tree of its own. Paths with `..` still lead out of it. */
  within(path: string): Tree {
    const { top, entries, submodules, options } = this;
    const folder = inFolder(this.folder, path);
    return folder === "" ? top : memo(top.folders, folder, () => new Tree(entries, submodules, options, folder, top));
  }

  private entry(path: string): Entry | undefined {
    return this.entries.get(this.folder === "" ? path : posix.join(this.folder, path));
  }

  has(path: string): boolean {
    return this.entry(path) !== undefined;
  }

  /** Reads many files at once, without caching them. */
  async texts(paths: string[]): Promise<string[]> {
    const ids = paths.map((path) => this.id(path) as string);
    const blobs = await readBlobs(this.options, ids);
    return blobs.map(decodeBlob);
  }

  isLink(path: string): boolean {
    return this.entry(path)?.mode === "120000";
  }

  isExecutable(path: string): boolean {
    return this.entry(path)?.mode === "100755";
  }

  /** The blob's id, which stands for the file's content. */
  id(path: string): string | undefined {
    return this.entry(path)?.id;
  }

  /** In bytes, for a tree that was read with its sizes. */
  size(path: string): number {
    return this.entry(path)?.size ?? Number.NaN;
  }

  async bytes(path: string): Promise<Buffer | undefined> {
    const id = this.id(path);
    return id ? memo(this.top.contents, id, () => git(["cat-file", "blob", id], this.options)) : undefined;
  }

  /** The file's text, through one symbolic link. A missing file reads as empty. */
  async text(path: string): Promise<string> {
    const bytes = await this.followed(path);
    return bytes ? decodeBlob(bytes) : "";
  }

  /** Like `text`, but always as UTF-8, for text that will be written back. */
  async exactText(path: string): Promise<string> {
    return `${(await this.followed(path)) ?? ""}`.replace(/^\uFEFF/, "");
  }

  private async followed(path: string): Promise<Buffer | undefined> {
    const bytes = await this.bytes(path);
    return bytes && this.isLink(path) ? this.bytes(posix.join(posix.dirname(path), bytes.toString())) : bytes;
  }
}
