import { memo } from "../../../common/memo.ts";
import { sum } from "../../../domain/metric.ts";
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
  path: number[];
  /** The terms in each chunk. */
  sizes: Uint32Array;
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
    .map((hash) => ({ hash, asName: asName(hash), files: 0, chunks: 0, names: 0, paths: 0 }));

  // File by file, so that each one's terms stay in the processor's cache. For each term that a file has, the log gets the
  // term, its count, its count in names, how many chunks have it, and for each of those its number, its count and whether a name has it.
  const log: number[] = [];
  const logEnds = shelves.map((shelf) => {
    const { record } = shelf.file;
    for (let number = 0; number < terms.length; number++) {
      const term = terms[number] as (typeof terms)[number];
      if (shelf.path.includes(term.hash)) term.paths++;
      const at = record.find(term.hash);
      if (at < 0) continue;
      const named = record.find(term.asName);
      term.files++;
      term.names += Number(named >= 0);
      log.push(number);
      term.chunks += logCounts(log, shelf, at, named);
    }
    return log.length;
  });

  const weights = terms.map(({ hash, files: holders, chunks, names, paths }) => ({
    hash,
    text: rarity(holders, shelves.length),
    chunk: rarity(chunks, chunkCount),
    names: rarity(names, shelves.length),
    path: rarity(paths, shelves.length),
  }));
  const inPaths = weights.filter((_, number) => terms[number]?.paths);
  const matches: Match[] = [];
  let read = 0;
  const next = () => log[read++] as number;
  for (const [place, shelf] of shelves.entries()) {
    const { file, sizes } = shelf;
    const path = inPaths.reduce((total, weight) => total + (shelf.path.includes(weight.hash) ? weight.path : 0), 0);
    if (read === logEnds[place] && path === 0) continue;
    const match = { file, path, text: 0, names: 0, chunks: new Float32Array(sizes.length) };
    while (read < (logEnds[place] as number)) {
      const weight = weights[next()] as (typeof weights)[number];
      match.text += weight.text * saturated(next(), shelf.length / meanFile);
      match.names += weight.names * saturated(next(), shelf.definitions / (meanNames || 1));
      for (let left = next(); left > 0; left--) {
        const chunk = next();
        const inText = saturated(next(), (sizes[chunk] as number) / meanChunk);
        (match.chunks[chunk] as number) += weight.chunk * (inText + (next() > 0 ? NAME_IN_CHUNK : 0));
      }
    }
    matches.push(match);
  }
  return matches;
}

function survey(files: Indexed["files"], chunking: Chunking) {
  const shelves = shelve(files, chunking);
  const total = (value: (shelf: Shelf) => number) => sum(shelves.map(value));
  const length = total((shelf) => shelf.length);
  const chunkCount = total(({ starts }) => starts.length);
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
    const path = termsOf(file.path.replace(/(?<=[^/])\.\w+$/, ""));
    const { starts, ends } = chunksOf(file.record, chunking);
    const sizes = starts.map((start, chunk) => (lengths[ends[chunk] as number] as number) - (lengths[start] as number));
    return { file, starts, ends, sizes, length, definitions: lines.length - length, path };
  });
}

/** Logs the counts of the file's term `at`, and of `named`, the same in names. Returns how many chunks have it. */
function logCounts(log: number[], { file, starts, ends }: Shelf, at: number, named: number): number {
  const { lines, starts: offsets } = file.record.arrays;
  const end = offsets[at + 1] as number;
  const namesEnd = named < 0 ? 0 : (offsets[named + 1] as number);
  let low = offsets[at] as number;
  let name = named < 0 ? 0 : (offsets[named] as number);
  const first = log.push(end - low, namesEnd - name, 0);
  for (let chunk = 0, high = low; chunk < starts.length && low < end; chunk++) {
    while (low < end && (lines[low] as number) < (starts[chunk] as number)) low++;
    while (high < end && (lines[high] as number) < (ends[chunk] as number)) high++;
    if (high <= low) continue;
    while (name < namesEnd && (lines[name] as number) < (starts[chunk] as number)) name++;
    log.push(chunk, high - low, Number(name < namesEnd && (lines[name] as number) < (ends[chunk] as number)));
  }
  log[first - 1] = (log.length - first) / 3;
  return log[first - 1] as number;
}
