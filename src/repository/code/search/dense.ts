import { Fault } from "../../../core/errors.ts";
import { hashData } from "../../../core/hash.ts";
import { memo } from "../../../core/memo.ts";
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
const held = new WeakMap<CodeIndex["files"], Map<string, Promise<Vectors>>>();

/** For each file, the unit vectors of its chunks, one after another. Only files that were never embedded cost anything. */
export function embedFiles(index: CodeIndex, chunking: Chunking, embedder: Embedder): Promise<Vectors> {
  const known = memo(held, index.files, () => new Map());
  const use = hashData([embedder.id, embedder.longest, chunking]);
  return memo(known, use, () =>
    readVectors(index, chunking, embedder, use).catch((error: unknown) => {
      known.delete(use);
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

async function readVectors(index: CodeIndex, chunking: Chunking, embedder: Embedder, use: string): Promise<Vectors> {
  const vectors: Vectors = new Map();
  const keyOf = ({ id, path }: CodeFile) => `${id}.${hashData([use, path]).slice(0, 24)}`;
  const missing = [...index.files.values()].filter((file) => {
    const bytes = index.cache.get(keyOf(file));
    const isWhole = bytes?.length && bytes.length % (4 * chunksOf(file.record, chunking).starts.length) === 0;
    if (isWhole) vectors.set(file, new Float32Array(new Uint8Array(bytes).buffer));
    return !isWhole;
  });
  while (missing.length > 0) {
    const files = missing.splice(0, FILES_AT_ONCE);
    const texts = (await index.read(files)).map((lines, at) => {
      const { path, record } = files[at] as CodeFile;
      const { starts, ends } = chunksOf(record, chunking);
      const textOf = (start: number, chunk: number) => `${path}\n${lines.slice(start, ends[chunk]).join("\n")}`;
      return Array.from(starts, (start, chunk) => textOf(start, chunk).slice(0, embedder.longest).toWellFormed());
    });
    const embedded = await embedder.embed(texts.flat());
    for (const [at, file] of files.entries()) {
      const own = unitVectors(embedded.splice(0, texts[at]?.length));
      index.cache.put(keyOf(file), new Uint8Array(own.buffer));
      vectors.set(file, own);
    }
  }
  return vectors;
}

function unitVectors(vectors: number[][]): Float32Array {
  return new Float32Array(
    vectors.flatMap((vector) => {
      const length = Math.hypot(...vector) || 1;
      return vector.map((value) => value / length);
    }),
  );
}
