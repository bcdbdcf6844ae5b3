import { memo } from "../../../core/memo.ts";
import { sum } from "../../../core/metric.ts";
import type { CodeFile } from "../index/code-file.ts";
import type { Indexed } from "../index/code-index.ts";
import { type Chunking, chunksOf } from "./chunks.ts";
import { asName, termsOf } from "./terms.ts";

const K1 = 1.2;
const B = 0.75;
const MOST_TERMS = 200;

/** A file that has a term of the query, with BM25 scores for its parts. */
export interface Match {
  file: CodeFile;
  text: number;
  path: number;
  names: number;
  /** For each chunk, of its text and of the names that are defined in it. */
  chunks: Float32Array;
  chunkNames: Float32Array;
}

interface Shelf {
  file: CodeFile;
  starts: Uint32Array;
  ends: Uint32Array;
  length: number;
  definitions: number;
  path: Set<number>;
}

const shelves = new WeakMap<Indexed["files"], Map<string, Shelf[]>>();

const saturated = (count: number, relativeLength: number) =>
  (count * (K1 + 1)) / (count + K1 * (1 - B + B * relativeLength));
const rarity = (holders: number, all: number) => Math.log(1 + (all - holders + 0.5) / (holders + 0.5));

/** Scores every file and chunk. Each file has its own list of terms, so nothing is built for a commit. */
export function matchTerms({ files }: Pick<Indexed, "files">, query: string, chunking: Chunking): Match[] {
  const all = memo(
    memo(shelves, files, () => new Map()),
    JSON.stringify(chunking),
    () => shelve(files, chunking),
  ) as Shelf[];
  const chunkCount = sum(all.map(({ starts }) => starts.length));
  const total = sum(all.map(({ length }) => length));
  const meanChunk =
    chunking.by === "functions"
      ? total / chunkCount
      : (total / sum(all.map(({ file }) => file.record.lineCount))) * chunking.lines;
  const [meanFile, meanNames] = [total / all.length, sum(all.map(({ definitions }) => definitions)) / all.length];
  const matches = new Map<Shelf, Match>();
  const matchOf = (shelf: Shelf) =>
    memo(matches, shelf, () => {
      const [chunks, chunkNames] = [new Float32Array(shelf.starts.length), new Float32Array(shelf.starts.length)];
      return { file: shelf.file, text: 0, path: 0, names: 0, chunks, chunkNames };
    });
  const holding = (term: number) => {
    const found: { shelf: Shelf; lines: Uint32Array; counts: number[] }[] = [];
    for (const shelf of all) {
      const lines = shelf.file.record.linesOf(term);
      if (lines) found.push({ shelf, lines, counts: countByChunk(lines, shelf) });
    }
    const inChunks = rarity(sum(found.map(({ counts }) => counts.length / 2)), chunkCount);
    return { found, inFiles: rarity(found.length, all.length), inChunks };
  };

  for (const term of [...new Set(termsOf(query))].slice(0, MOST_TERMS)) {
    const text = holding(term);
    for (const { shelf, lines, counts } of text.found) {
      const [match, { lengths }] = [matchOf(shelf), shelf.file.record.arrays];
      match.text += text.inFiles * saturated(lines.length, shelf.length / meanFile);
      for (let at = 0; at < counts.length; at += 2) {
        const chunk = counts[at] as number;
        const length =
          (lengths[shelf.ends[chunk] as number] as number) - (lengths[shelf.starts[chunk] as number] as number);
        (match.chunks[chunk] as number) += text.inChunks * saturated(counts[at + 1] as number, length / meanChunk);
      }
    }
    const names = holding(asName(term));
    for (const { shelf, lines, counts } of names.found) {
      const match = matchOf(shelf);
      match.names += names.inFiles * saturated(lines.length, shelf.definitions / (meanNames || 1));
      for (let at = 0; at < counts.length; at += 2) (match.chunkNames[counts[at] as number] as number) += text.inChunks;
    }
    const paths = all.filter(({ path }) => path.has(term));
    for (const shelf of paths) matchOf(shelf).path += rarity(paths.length, all.length);
  }
  return [...matches.values()];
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
