import { memo } from "../../../common/memo.ts";
import { decodeBlob } from "../../../system/decode-text.ts";
import type { GitOptions } from "../../git.ts";
import { readBlobs } from "../../trees/read-blobs.ts";
import type { Graph } from "../graph/graph.ts";
import type { CodeFile } from "./code-file.ts";
import { linesIn } from "./index-blob.ts";
import type { IndexCache } from "./index-cache.ts";

/** What all who open one tree share. */
export interface Indexed {
  /** By path, in git's order. */
  files: Map<string, CodeFile>;
  graph: Graph;
  /** How many blobs were not in the cache. */
  parsed: number;
  leftOut: number;
}

/** Some lines of a file. They start at 1, and the last is included. */
export interface Span {
  path: string;
  startLine: number;
  endLine: number;
}

/** The files of one commit, with their terms and their graph. */
export class CodeIndex implements Indexed {
  readonly files: Indexed["files"];
  readonly graph: Graph;
  readonly parsed: number;
  readonly leftOut: number;
  private readonly texts = new Map<string, Promise<string[]>>();

  constructor(
    indexed: Indexed,
    readonly options: GitOptions,
    readonly cache: IndexCache,
  ) {
    this.files = indexed.files;
    this.graph = indexed.graph;
    this.parsed = indexed.parsed;
    this.leftOut = indexed.leftOut;
  }

  /** The lines of each file. They are not kept. */
  async read(files: CodeFile[]): Promise<string[][]> {
    const blobs = await readBlobs(
      this.options,
      files.map(({ id }) => id),
    );
    return blobs.map((bytes) => linesIn(decodeBlob(bytes)));
  }

  /** The lines of a file that will be needed again. */
  lines(file: CodeFile): Promise<string[]> {
    return memo(this.texts, file.id, async () => (await this.read([file]))[0] ?? []);
  }

  /** A span's text, with a number before each line. */
  async numbered({ path, startLine, endLine }: Span): Promise<string> {
    const file = this.files.get(path);
    const lines = file ? (await this.lines(file)).slice(startLine - 1, endLine) : [];
    return lines
      .map((line, index) => `${startLine + index}\t${line.trimEnd().slice(0, 1000).toWellFormed()}`)
      .join("\n");
  }
}
