import { join } from "node:path";
import { memo } from "../../../common/memo.ts";
import { UserError } from "../../../domain/errors.ts";
import { sum } from "../../../domain/metric.ts";
import { type GitOptions, gitLine } from "../../git.ts";
import { Tree } from "../../trees/tree.ts";
import { Graph } from "../graph/graph.ts";
import { dialectOf, isManifest } from "../languages/languages.ts";
import { BlobRecord } from "./blob-record.ts";
import { CodeFile } from "./code-file.ts";
import { CodeIndex, type Indexed } from "./code-index.ts";
import { indexBlobs } from "./index-batches.ts";
import { IndexCache } from "./index-cache.ts";
import { LARGEST_FILE, leftOutByPath } from "./left-out.ts";

const KEPT_TREES = 4;
const MOST_MB = 1000;

/** Opens the index of any commit or tree. Only blobs that were never seen are parsed. */
export class CodeIndexes {
  private readonly cache: IndexCache;
  private readonly recent = new Map<string, Promise<Indexed>>();

  constructor(
    cache: string,
    private readonly signal?: AbortSignal,
  ) {
    this.cache = new IndexCache(join(cache, "code"), signal);
  }

  /** It holds that tree's files, and no others. */
  async open(options: GitOptions, treeish: string): Promise<CodeIndex> {
    const { recent } = this;
    const id = await gitLine(["rev-parse", "--verify", "--end-of-options", `${treeish}^{tree}`], options);
    const indexed = memo(recent, id, () => this.read(options, id));
    // A map keeps its order of insertion, so this makes the tree the most recent one.
    recent.delete(id);
    recent.set(id, indexed);
    for (const old of [...recent.keys()].slice(0, -KEPT_TREES)) recent.delete(old);
    indexed.catch(() => recent.delete(id));
    return new CodeIndex(await indexed, options, this.cache);
  }

  private async read(options: GitOptions, id: string): Promise<Indexed> {
    const { cache } = this;
    const tree = await Tree.read(id, options, { withSizes: true });
    const isLeftOut = await leftOutByPath(tree);
    const blobs = tree.paths
      .filter((path) => tree.size(path) <= LARGEST_FILE && !isLeftOut(path))
      .map((path) => {
        const fileType = dialectOf(path)?.grammar ?? (isManifest(path) ? "manifest" : "text");
        return { path, id: tree.id(path) as string, size: tree.size(path), key: `${tree.id(path)}.${fileType}` };
      });
    const megabytes = Math.round(sum(blobs.map(({ size }) => size)) / 2 ** 20);
    if (megabytes > MOST_MB) {
      const next = "Mark what is not your own code as linguist-vendored or linguist-generated in .gitattributes.";
      throw new UserError("too-much-code", `There are ${megabytes} MB of text, and the index takes ${MOST_MB}.`, next);
    }

    const records = new Map<string, BlobRecord | undefined>();
    const missing = blobs.filter(({ key }) => {
      if (records.has(key)) return false;
      const bytes = cache.get(key);
      const record = bytes && BlobRecord.decode(bytes);
      records.set(key, record);
      return !record;
    });
    const save = ({ key }: { key: string }, bytes: Uint8Array) => {
      cache.put(key, bytes);
      records.set(key, BlobRecord.decode(bytes));
    };
    await indexBlobs(options, missing, save, this.signal);

    const files = new Map<string, CodeFile>();
    for (const { path, id: blob, key } of blobs) {
      const record = records.get(key);
      if (record?.lineCount) files.set(path, new CodeFile(path, blob, record));
    }
    return { files, graph: new Graph(files), parsed: missing.length, leftOut: tree.paths.length - files.size };
  }
}
