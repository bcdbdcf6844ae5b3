import { elementAt } from "../graph/element.ts";
import type { CodeFile, Role } from "../index/code-file.ts";
import type { CodeIndex, Span } from "../index/code-index.ts";
import { type Chunking, chunksOf, FUNCTIONS } from "./chunks.ts";
import { type Embedder, similarities } from "./dense.ts";
import { type Match, matchTerms } from "./lexical.ts";

export interface Hit extends Span {
  /** It compares only with those of the same query. */
  score: number;
  /** The function or class that it is, or is in. */
  name: string | null;
}

export interface Query {
  text: string;
  limit: number;
  chunking?: Chunking | undefined;
  /** The most hits from one file. */
  perFile?: number | undefined;
  /** With an embedder, `dense` ranks by it alone, and `fused` by it and by terms. */
  dense?: { embedder: Embedder; mode: "dense" | "fused" } | undefined;
}

/** One file's chunks, each with a score. */
export interface Ranked {
  file: CodeFile;
  scores: Float32Array;
}

/** Each kind of evidence counts as a share of the best that any file has of it. */
const WEIGHTS = { chunk: 1.5, text: 0.8, names: 0.4, path: 0.3 };
const PRIORS: Record<Role, number> = { source: 1, test: 0.82, aside: 0.8, text: 0.65 };
/** What the best few files pass on to the files that their best chunk calls, and to those that they import. */
const GRAPH = { files: 5, called: 0.12, imported: 0.06 };
/** Reciprocal rank fusion: its constant, and how deep each ranking counts. */
const FUSION = { constant: 60, depth: 200 };

/** The best chunks for a query, best first. No two of them overlap by more than windows do. */
export async function search(index: CodeIndex, query: Query): Promise<Hit[]> {
  const { text, limit, chunking = FUNCTIONS, perFile = limit } = query;
  const ranked = await rankChunks(index, text, chunking, query);
  return best(ranked, limit, perFile).map(({ file, chunk, score }) => {
    const { starts, ends } = chunksOf(file.record, chunking);
    const startLine = (starts[chunk] as number) + 1;
    const endLine = ends[chunk] as number;
    const element = chunking.by === "functions" ? holderOf(file, startLine, endLine) : undefined;
    return {
      path: file.path,
      startLine,
      endLine,
      score: Number(score.toPrecision(4)),
      name: element?.fullName || null,
    };
  });
}

async function rankChunks(
  index: CodeIndex,
  text: string,
  chunking: Chunking,
  { dense, limit }: Query,
): Promise<Ranked[]> {
  if (!dense) return rankByTerms(index, text, chunking);
  const byMeaning = await similarities(index, text, chunking, dense.embedder);
  if (dense.mode === "dense") return byMeaning;
  return fuse([rankByTerms(index, text, chunking), byMeaning], limit);
}

function holderOf(file: CodeFile, startLine: number, endLine: number) {
  const elements = [endLine, (startLine + endLine) >> 1, startLine].flatMap((line) => elementAt(file, line) ?? []);
  return elements.find(({ unit }) => unit)?.unit ?? elements.find(({ name }) => name);
}

function rankByTerms(index: CodeIndex, text: string, chunking: Chunking): Ranked[] {
  const matches = matchTerms(index, text, chunking);
  const scaleOf = (weight: number, value: (match: Match) => number) =>
    weight / matches.reduce((most, match) => Math.max(most, value(match)), Number.EPSILON);
  const ofChunk = scaleOf(WEIGHTS.chunk, ({ chunks }) => highest(chunks));
  const scales = (["text", "names", "path"] as const).map(
    (name) => [name, scaleOf(WEIGHTS[name], (match) => match[name])] as const,
  );
  const ranked = matches.map((match): Ranked => {
    const { file, chunks: scores } = match;
    const whole = scales.reduce((total, [name, scale]) => total + scale * match[name], 0);
    // If only the path matches, the first chunk stands for the file.
    const onlyStart = match.text === 0;
    for (let at = 0; at < scores.length; at++)
      if (scores[at] || (onlyStart && at === 0))
        scores[at] = PRIORS[file.role] * (whole + ofChunk * (scores[at] as number));
    return { file, scores };
  });

  const bonuses = new Map<CodeFile, number>();
  for (const { file, chunk, score } of best(ranked, GRAPH.files, 1).filter(({ file }) => file.language)) {
    const { starts, ends } = chunksOf(file.record, chunking);
    const called = index.graph.calledFrom(file, (starts[chunk] as number) + 1, ends[chunk] as number);
    const addBonus = (other: CodeFile, share: number) => {
      if (other !== file) bonuses.set(other, Math.max(bonuses.get(other) ?? 0, share * score));
    };
    for (const other of called) addBonus(other, GRAPH.called);
    for (const other of index.graph.importsOf(file).sure) addBonus(other, GRAPH.imported);
  }
  for (const { file, scores } of ranked.filter(({ file }) => bonuses.has(file)))
    for (let at = 0; at < scores.length; at++) if (scores[at]) (scores[at] as number) += bonuses.get(file) as number;
  return ranked;
}

function fuse(rankings: Ranked[][], limit: number): Ranked[] {
  const fused = new Map<CodeFile, Ranked>();
  for (const ranking of rankings) {
    const sizes = new Map(ranking.map(({ file, scores }) => [file, scores.length]));
    for (const [rank, { file, chunk }] of best(ranking, Math.max(FUSION.depth, 10 * limit), 10).entries()) {
      const { scores } = fused.get(file) ?? { scores: new Float32Array(sizes.get(file) as number) };
      (scores[chunk] as number) += 1 / (FUSION.constant + rank + 1);
      fused.set(file, { file, scores });
    }
  }
  return [...fused.values()];
}

function best(ranked: Ranked[], limit: number, perFile: number) {
  const byScore = (a: { score: number; file: CodeFile }, b: typeof a) =>
    b.score - a.score || Number(a.file.path > b.file.path) - Number(a.file.path < b.file.path);
  return ranked
    .map(({ file, scores }) => ({ file, scores, score: highest(scores) }))
    .sort(byScore)
    .slice(0, limit)
    .flatMap(({ file, scores }) =>
      Array.from(scores, (score, chunk) => ({ file, chunk, score }))
        .filter(({ score }) => score > 0)
        .sort(byScore)
        .slice(0, perFile),
    )
    .sort(byScore)
    .slice(0, limit);
}

function highest(scores: Float32Array): number {
  let most = 0;
  for (let at = 0; at < scores.length; at++) most = Math.max(most, scores[at] as number);
  return most;
}
