import type { CodeLocation } from "../../key.ts";

/** A finding as its reviewer wrote it. */
export interface ParsedFinding {
  text: string;
  /** Its path is as it was written. */
  place: CodeLocation | undefined;
  /** Other places that it links to. */
  alsoAt?: CodeLocation[];
  type: string | null;
  /** As its reviewer rates it, from 1 to 10. */
  severity: number | null;
  /** It is a bot's comment on the whole change, with no finding of its own. */
  isOverview?: boolean;
  /** It stands under a heading such as "Strengths". */
  isUnderPraise?: boolean;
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
