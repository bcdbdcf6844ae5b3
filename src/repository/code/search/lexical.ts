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

interface FileStats {
  file: CodeFile;
  starts: Uint32Array;
  ends: Uint32Array;
  length: number;
  definitions: number;
  path: number[];
  /** The terms in each chunk. */
  sizes: Uint32Array;
}

const corpusStatsCache = new WeakMap<Indexed["files"], Map<string, ReturnType<typeof corpusStats>>>();

const saturated = (count: number, relativeLength: number) =>
  (count * (K1 + 1)) / (count + K1 * (1 - B + B * relativeLength));
const inverseFrequency = (holders: number, all: number) => Math.log(1 + (all - holders + 0.5) / (holders + 0.5));

/** Scores every file and chunk. Each file has its own list of terms, so nothing is built for a commit. */
export function matchTerms({ files }: Pick<Indexed, "files">, query: string, chunking: Chunking): Match[] {
  const known = memo(corpusStatsCache, files, () => new Map());
  const { allStats, chunkCount, meanChunk, meanFile, meanNames } = memo(known, JSON.stringify(chunking), () =>
    corpusStats(files, chunking),
  );
  const terms = [...new Set(termsOf(query))]
    .slice(0, MOST_TERMS)
    .map((hash) => ({ hash, asName: asName(hash), files: 0, chunks: 0, names: 0, paths: 0 }));

  // File by file, so that each one's terms stay in the processor's cache. For each term that a file has, `counts` gets the
  // term, its count, its count in names, how many chunks have it, and for each of those its number, its count and whether a name has it.
  const counts: number[] = [];
  const countsEnds = allStats.map((stats) => {
    const { record } = stats.file;
    for (let number = 0; number < terms.length; number++) {
      const term = terms[number] as (typeof terms)[number];
      if (stats.path.includes(term.hash)) term.paths++;
      const at = record.find(term.hash);
      if (at < 0) continue;
      const named = record.find(term.asName);
      term.files++;
      term.names += Number(named >= 0);
      counts.push(number);
      term.chunks += appendCounts(counts, stats, at, named);
    }
    return counts.length;
  });

  const weights = terms.map(({ hash, files: holders, chunks, names, paths }) => ({
    hash,
    text: inverseFrequency(holders, allStats.length),
    chunk: inverseFrequency(chunks, chunkCount),
    names: inverseFrequency(names, allStats.length),
    path: inverseFrequency(paths, allStats.length),
  }));
  const inPaths = weights.filter((_, number) => terms[number]?.paths);
  const matches: Match[] = [];
  let read = 0;
  const next = () => counts[read++] as number;
  for (const [place, stats] of allStats.entries()) {
    const { file, sizes } = stats;
    const path = inPaths.reduce((total, weight) => total + (stats.path.includes(weight.hash) ? weight.path : 0), 0);
    if (read === countsEnds[place] && path === 0) continue;
    const match = { file, path, text: 0, names: 0, chunks: new Float32Array(sizes.length) };
    while (read < (countsEnds[place] as number)) {
      const weight = weights[next()] as (typeof weights)[number];
      match.text += weight.text * saturated(next(), stats.length / meanFile);
      match.names += weight.names * saturated(next(), stats.definitions / (meanNames || 1));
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

function corpusStats(files: Indexed["files"], chunking: Chunking) {
  const allStats = statsOfFiles(files, chunking);
  const total = (value: (stats: FileStats) => number) => sum(allStats.map(value));
  const length = total((stats) => stats.length);
  const chunkCount = total(({ starts }) => starts.length);
  const meanChunk =
    chunking.by === "functions"
      ? length / chunkCount
      : (length / total(({ file }) => file.record.lineCount)) * chunking.lines;
  const meanNames = total(({ definitions }) => definitions) / allStats.length;
  return { allStats, chunkCount, meanChunk, meanFile: length / allStats.length, meanNames };
}

function statsOfFiles(files: Indexed["files"], chunking: Chunking): FileStats[] {
  return [...files.values()].map((file) => {
    const { lengths, lines } = file.record.arrays;
    const length = lengths.at(-1) as number;
    const path = termsOf(file.path.replace(/(?<=[^/])\.\w+$/, ""));
    const { starts, ends } = chunksOf(file.record, chunking);
    const sizes = starts.map((start, chunk) => (lengths[ends[chunk] as number] as number) - (lengths[start] as number));
    return { file, starts, ends, sizes, length, definitions: lines.length - length, path };
  });
}

/** Appends the counts of the file's term `at`, and of `named`, the same in names. Returns how many chunks have it. */
function appendCounts(counts: number[], { file, starts, ends }: FileStats, at: number, named: number): number {
  const { lines, starts: offsets } = file.record.arrays;
  const end = offsets[at + 1] as number;
  const namesEnd = named < 0 ? 0 : (offsets[named + 1] as number);
  let low = offsets[at] as number;
  let name = named < 0 ? 0 : (offsets[named] as number);
  const first = counts.push(end - low, namesEnd - name, 0);
  for (let chunk = 0, high = low; chunk < starts.length && low < end; chunk++) {
    while (low < end && (lines[low] as number) < (starts[chunk] as number)) low++;
    while (high < end && (lines[high] as number) < (ends[chunk] as number)) high++;
    if (high <= low) continue;
    while (name < namesEnd && (lines[name] as number) < (starts[chunk] as number)) name++;
    counts.push(chunk, high - low, Number(name < namesEnd && (lines[name] as number) < (ends[chunk] as number)));
  }
  counts[first - 1] = (counts.length - first) / 3;
  return counts[first - 1] as number;
}
