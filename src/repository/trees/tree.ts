import { posix } from "node:path";
import { memo } from "../../core/memo.ts";
import { decodeText } from "../../core/read-text-file.ts";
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
  private readonly contents = new Map<string, Promise<Buffer>>();

  private constructor(
    private readonly entries: Map<string, Entry>,
    private readonly options: GitOptions,
  ) {
    this.paths = [...entries.keys()];
  }

  static async read(treeish: string, options: GitOptions, { withSizes = false } = {}): Promise<Tree> {
    const args = ["ls-tree", "-r", "-z", "--full-tree", ...(withSizes ? ["--long"] : []), treeish];
    const entries = new Map<string, Entry>();
    for (const record of (await git(args, options)).toString().split("\0")) {
      const tab = record.indexOf("\t");
      const [mode = "", type, id = "", size] = record.slice(0, tab).split(/ +/);
      if (type === "blob") entries.set(record.slice(tab + 1), { mode, id, size: Number(size) });
    }
    return new Tree(entries, options);
  }

  has(path: string): boolean {
    return this.entries.has(path);
  }

  /** Many files at once, which are not kept. */
  async texts(paths: string[]): Promise<string[]> {
    return (
      await readBlobs(
        this.options,
        paths.map((path) => this.id(path) as string),
      )
    ).map(decodeText);
  }

  isLink(path: string): boolean {
    return this.entries.get(path)?.mode === "120000";
  }

  /** The blob's id, which stands for the file's content. */
  id(path: string): string | undefined {
    return this.entries.get(path)?.id;
  }

  /** In bytes, for a tree that was read with its sizes. */
  size(path: string): number {
    return this.entries.get(path)?.size ?? Number.NaN;
  }

  async bytes(path: string): Promise<Buffer | undefined> {
    const id = this.id(path);
    return id ? memo(this.contents, id, () => git(["cat-file", "blob", id], this.options)) : undefined;
  }

  /** The file's text, through one symbolic link. A missing file reads as empty. */
  async text(path: string): Promise<string> {
    let bytes = await this.bytes(path);
    if (bytes && this.isLink(path)) {
      bytes = await this.bytes(posix.join(posix.dirname(path), bytes.toString()));
    }
    return bytes ? decodeText(bytes) : "";
  }
}
