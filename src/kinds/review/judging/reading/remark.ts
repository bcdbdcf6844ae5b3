import type { CodeLocation } from "../../key.ts";

/** A finding as its reviewer wrote it. */
export interface ParsedFinding {
  text: string;
  /** Its path is as it was written. */
  place: CodeLocation | undefined;
  type: string | null;
  severity: number | null;
}

export interface ParsedReview {
  remarks: ParsedFinding[];
  /** Undefined where it does not say. */
  approves: boolean | undefined;
}

export const MAX_TEXT_LENGTH = 2000;

export function placeOf(path: string, lines: number[]): CodeLocation {
  const sorted = lines.toSorted((a, b) => a - b);
  return { path, startLine: sorted[0] as number, endLine: sorted.at(-1) as number };
}
