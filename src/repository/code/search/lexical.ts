import { memo } from "../../../core/memo.ts";
import { sum } from "../../../core/metric.ts";
import type { CodeFile } from "../index/code-file.ts";
import type { Indexed } from "../index/code-index.ts";
import { type Chunking, chunksOf } from "./chunks.ts";
import { asName, termsOf } from "./terms.ts";

const K1 = 1.2;
const B = 0.75;
const MOST_TERMS = 200;
/** What a term adds to a chunk by being in a name that is defined there. */
const NAME_IN_CHUNK = 0.5;

/** A file that has a term of the query, with BM25 scores for its parts. */
export interface Match {
  file: CodeFile;
  text: number;
  path: number;
  names: number;
  /** For each chunk, of its text and of the names that are defined in it. */
  chunks: Float32Array;
}

interface Shelf {
  file: CodeFile;
  starts: Uint32Array;
  ends: Uint32Array;
  length: number;
  definitions: number;
  path: Set<number>;
}

const libraries = new WeakMap<Indexed["files"], Map<string, ReturnType<typeof survey>>>();

const saturated = (count: number, relativeLength: number) =>
  (count * (K1 + 1)) / (count + K1 * (1 - B + B * relativeLength));
const rarity = (holders: number, all: number) => Math.log(1 + (all - holders + 0.5) / (holders + 0.5));

/** Scores every file and chunk. Each file has its own list of terms, so nothing is built for a commit. */
export function matchTerms({ files }: Pick<Indexed, "files">, query: string, chunking: Chunking): Match[] {
  const known = memo(libraries, files, () => new Map());
  const { shelves, chunkCount, meanChunk, meanFile, meanNames } = memo(known, JSON.stringify(chunking), () =>
    survey(files, chunking),
  );
  const terms = [...new Set(termsOf(query))]
    .slice(0, MOST_TERMS)
    .map((hash) => ({ hash, files: 0, chunks: 0, names: 0, paths: 0 }));

  // File by file, so that each one's terms stay in the processor's cache.
  const found = shelves.map((shelf) => {
    const { record } = shelf.file;
    const hits = [];
    for (const term of terms) {
      if (shelf.path.has(term.hash)) term.paths++;
      const lines = record.linesOf(term.hash);
      if (!lines) continue;
      const [counts, names] = [countByChunk(lines, shelf), record.linesOf(asName(term.hash))];
      term.files++;
      term.chunks += counts.length / 2;
      if (names) term.names++;
      hits.push({ term, lines, counts, names });
    }
    return { shelf, hits };
  });

  return found.flatMap(({ shelf, hits }) => {
    const { file, starts, ends } = shelf;
    let path = 0;
    for (const term of terms)
      if (term.paths > 0 && shelf.path.has(term.hash)) path += rarity(term.paths, shelves.length);
    if (hits.length === 0 && path === 0) return [];
    const match = { file, path, text: 0, names: 0, chunks: new Float32Array(starts.length) };
    const { lengths } = file.record.arrays;
    for (const { term, lines, counts, names } of hits) {
      const inChunks = rarity(term.chunks, chunkCount);
      match.text += rarity(term.files, shelves.length) * saturated(lines.length, shelf.length / meanFile);
      for (let at = 0; at < counts.length; at += 2) {
        const chunk = counts[at] as number;
        const length = (lengths[ends[chunk] as number] as number) - (lengths[starts[chunk] as number] as number);
        (match.chunks[chunk] as number) += inChunks * saturated(counts[at + 1] as number, length / meanChunk);
      }
      if (!names) continue;
      match.names += rarity(term.names, shelves.length) * saturated(names.length, shelf.definitions / meanNames);
      const naming = countByChunk(names, shelf);
      for (let at = 0; at < naming.length; at += 2)
        (match.chunks[naming[at] as number] as number) += NAME_IN_CHUNK * inChunks;
    }
    return match;
  });
}

function survey(files: Indexed["files"], chunking: Chunking) {
  const shelves = shelve(files, chunking);
  const total = (value: (shelf: Shelf) => number) => sum(shelves.map(value));
  const [length, chunkCount] = [total((shelf) => shelf.length), total(({ starts }) => starts.length)];
  const meanChunk =
    chunking.by === "functions"
      ? length / chunkCount
      : (length / total(({ file }) => file.record.lineCount)) * chunking.lines;
  const meanNames = total(({ definitions }) => definitions) / shelves.length;
  return { shelves, chunkCount, meanChunk, meanFile: length / shelves.length, meanNames };
}

function shelve(files: Indexed["files"], chunking: Chunking): Shelf[] {
  return [...files.values()].map((file) => {
    const { lengths, lines } = file.record.arrays;
    const length = lengths.at(-1) as number;
    const path = new Set(termsOf(file.path.replace(/(?<=[^/])\.\w+$/, "")));
    return { file, ...chunksOf(file.record, chunking), length, definitions: lines.length - length, path };
  });
}

/** Pairs of a chunk's number and how many of the lines are in it, for the chunks that have any. */
function countByChunk(lines: Uint32Array, { starts, ends }: Shelf): number[] {
  const counts: number[] = [];
  for (let chunk = 0, low = 0, high = 0; chunk < starts.length && low < lines.length; chunk++) {
    while (low < lines.length && (lines[low] as number) < (starts[chunk] as number)) low++;
    while (high < lines.length && (lines[high] as number) < (ends[chunk] as number)) high++;
    if (high > low) counts.push(chunk, high - low);
  }
  return counts;
}
