import type { BlobRecord } from "../index/blob-record.ts";
import { FILE, type Outline } from "../outline/outline.ts";

/** How files are cut: into functions and what lies between them, or into windows of lines that overlap. */
export type Chunking = { by: "functions" } | { by: "windows"; lines: number; overlap: number };

export const FUNCTIONS: Chunking = { by: "functions" };
export const WINDOWS = { by: "windows", lines: 100, overlap: 25 } as const;

const LONGEST_FUNCTION = 300;
const LONGEST_REST = 60;
const COMMENT = /^\s*(\/\/|\/?\*|#(?!include)|--)/;

/** Where each chunk starts, from 0, and then the number of lines. A function takes the comment above it. */
export function functionCuts(lines: string[], { definitions }: Outline): Uint32Array {
  const cuts = [0];
  const cutUpTo = (line: number, longest: number) => {
    const from = cuts.at(-1) as number;
    if (line <= from) return;
    const isOnlyPunctuation = lines.slice(from, line).every((text) => text.length < 8 && !/\w/.test(text));
    if (line < lines.length && isOnlyPunctuation) return;
    const pieces = Math.ceil((line - from) / longest);
    for (let piece = 1; piece <= pieces; piece++) cuts.push(from + Math.round(((line - from) * piece) / pieces));
  };
  const isInFunction = (scope: number): boolean =>
    scope !== FILE && (definitions[scope]?.kind === "function" || isInFunction(definitions[scope]?.parent ?? FILE));
  for (const { kind, parent, start, end } of definitions) {
    if (kind === "closure" || isInFunction(parent)) continue;
    let first = start - 1;
    while (first > (cuts.at(-1) as number) && COMMENT.test(lines[first - 1] as string)) first--;
    cutUpTo(first, LONGEST_REST);
    if (kind === "function") cutUpTo(Math.min(end, lines.length), LONGEST_FUNCTION);
  }
  const isRestBlank = cuts.length > 1 && lines.slice(cuts.at(-1)).every((text) => !/\w/.test(text));
  if (isRestBlank) cuts[cuts.length - 1] = lines.length;
  else cutUpTo(lines.length, LONGEST_REST);
  return new Uint32Array(cuts);
}

/** A file's chunks in order: the first line of each, from 0, and the line after its last. */
export function chunksOf({ arrays: { cuts }, lineCount }: BlobRecord, chunking: Chunking) {
  if (chunking.by === "functions") return { starts: cuts.subarray(0, -1), ends: cuts.subarray(1) };
  const stride = chunking.lines - chunking.overlap;
  const count = Math.max(1, Math.ceil((lineCount - chunking.overlap) / stride));
  const starts = new Uint32Array(count).map((_, index) => index * stride);
  return { starts, ends: starts.map((start) => Math.min(lineCount, start + chunking.lines)) };
}
