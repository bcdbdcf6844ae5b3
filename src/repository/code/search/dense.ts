import { crc32 } from "node:zlib";
import { hashData } from "../../../common/hash.ts";
import { memo } from "../../../common/memo.ts";
import { Fault } from "../../../domain/errors.ts";
import type { CodeFile } from "../index/code-file.ts";
import type { CodeIndex } from "../index/code-index.ts";
import { type Chunking, chunksOf } from "./chunks.ts";

export interface Embedder {
  /** All that makes its vectors differ from another's. */
  id: string;
  /** A longer text is cut to this many characters. */
  longest: number;
  embed(texts: string[]): Promise<number[][]>;
}

const FILES_AT_ONCE = 50;

type Vectors = Map<CodeFile, Float32Array>;
const vectorsByTree = new WeakMap<CodeIndex["files"], Map<string, Promise<Vectors>>>();

/** For each file, the unit vectors of its chunks, one after another. Only files that were never embedded cost anything. */
export function embedFiles(index: CodeIndex, chunking: Chunking, embedder: Embedder): Promise<Vectors> {
  const known = memo(vectorsByTree, index.files, () => new Map());
  const settingsHash = hashData([embedder.id, embedder.longest, chunking]);
  return memo(known, settingsHash, () =>
    readVectors(index, chunking, embedder, settingsHash).catch((error: unknown) => {
      known.delete(settingsHash);
      throw error;
    }),
  );
}

/** Each chunk's likeness to the query, from 0 to 1. */
export async function similarities(index: CodeIndex, text: string, chunking: Chunking, embedder: Embedder) {
  const vectors = await embedFiles(index, chunking, embedder);
  const query = unitVectors(await embedder.embed([text.slice(0, embedder.longest).toWellFormed()]));
  return [...vectors].map(([file, all]) => {
    const scores = new Float32Array(chunksOf(file.record, chunking).starts.length);
    if (all.length !== scores.length * query.length) {
      const next = `If another model now answers to that name, remove the folders code and replies from the cache.`;
      throw new Fault("embeddings-differ", "The embedding model sent vectors of another length than before.", {
        next,
        fatal: true,
      });
    }
    for (let chunk = 0; chunk < scores.length; chunk++) {
      let product = 0;
      for (let at = 0; at < query.length; at++)
        product += (query[at] as number) * (all[chunk * query.length + at] as number);
      scores[chunk] = (1 + product) / 2;
    }
    return { file, scores };
  });
}

async function readVectors(
  index: CodeIndex,
  chunking: Chunking,
  embedder: Embedder,
  settingsHash: string,
): Promise<Vectors> {
  const vectors: Vectors = new Map();
  const keyOf = ({ id, path }: CodeFile) => `${id}.${hashData([settingsHash, path]).slice(0, 24)}.vectors`;
  const isMissing = (file: CodeFile) => {
    const cached = decode(index.cache.get(keyOf(file)));
    if (cached) vectors.set(file, cached);
    return !cached;
  };
  const missing = [...index.files.values()].filter(isMissing);
  while (missing.length > 0) {
    // Another job or command may be embedding the same files, also for another commit.
    using _lock = await index.cache.lock(`${settingsHash} ${index.options.cwd}`);
    const files = missing.splice(0, FILES_AT_ONCE).filter(isMissing);
    if (files.length === 0) continue;
    const texts = (await index.read(files)).map((lines, at) => {
      const { path, record } = files[at] as CodeFile;
      const { starts, ends } = chunksOf(record, chunking);
      const textOf = (start: number, chunk: number) => `${path}\n${lines.slice(start, ends[chunk]).join("\n")}`;
      return Array.from(starts, (start, chunk) => textOf(start, chunk).slice(0, embedder.longest).toWellFormed());
    });
    const embedded = await embedder.embed(texts.flat());
    for (const [at, file] of files.entries()) {
      const own = unitVectors(embedded.splice(0, texts[at]?.length));
      index.cache.put(keyOf(file), encode(own));
      vectors.set(file, own);
    }
  }
  // In the order of the files, whichever were cached.
  return new Map([...index.files.values()].map((file) => [file, vectors.get(file) as Float32Array]));
}

/** A checksum comes first, since damaged numbers would still give a ranking. */
function encode(vectors: Float32Array): Buffer {
  const bytes = Buffer.concat([Buffer.alloc(4), new Uint8Array(vectors.buffer)]);
  bytes.writeUInt32LE(crc32(bytes.subarray(4)));
  return bytes;
}

/** Undefined if they are missing or damaged. */
function decode(bytes: Buffer | undefined): Float32Array | undefined {
  if (!bytes || bytes.length <= 4 || bytes.readUInt32LE() !== crc32(bytes.subarray(4))) return undefined;
  return new Float32Array(new Uint8Array(bytes.subarray(4)).buffer);
}

function unitVectors(vectors: number[][]): Float32Array {
  return new Float32Array(
    vectors.flatMap((vector) => {
      const length = Math.hypot(...vector) || 1;
      return vector.map((value) => value / length);
    }),
  );
}
