import { DAY_MS } from "../../../common/dates.ts";
import { sum } from "../../../domain/metric.ts";

export interface ChangeSize {
  /** Added and removed: in all, and in code. */
  lines: number;
  codeLines?: number;
  files: number;
  date: string;
}

/** With fewer pairs than this, keeping a faulty change matters more than the balance of sizes. */
export const FEW_PAIRS = 10;
const MAX_AUC_SKEW = 0.05;
const YEAR_MS = 365 * DAY_MS;

/** The chance that a faulty change is larger than a clean one, ties counting half. At 0.5, size tells nothing. */
export function sizeAuc(faulty: Pick<ChangeSize, "lines">[], clean: Pick<ChangeSize, "lines">[]): number {
  const wins = sum(faulty.map((change) => sum(clean.map((other) => (Math.sign(change.lines - other.lines) + 1) / 2))));
  return wins / (faulty.length * clean.length);
}

/**
 * Pairs each faulty change with the most similar clean one, in the order of the list. A faulty change with no clean one
 * of about its size gets the nearest, as long as size still does not tell faulty changes from clean ones.
 */
export function pairUp<Faulty extends ChangeSize, Clean extends ChangeSize>(
  faulty: Faulty[],
  clean: Clean[],
): Map<Faulty, Clean> {
  const pairs = new Map<Faulty, Clean>();
  const free = new Set(clean);
  const isAlike = (a: ChangeSize, b: ChangeSize) => Math.max(a.lines, b.lines) <= 1.4 * Math.min(a.lines, b.lines) + 3;
  const keepsBalance = (change: Faulty, other: Clean) =>
    pairs.size < FEW_PAIRS ||
    Math.abs(sizeAuc([...pairs.keys(), change], [...pairs.values(), other]) - 0.5) <= MAX_AUC_SKEW;
  for (const isStrict of [true, false]) {
    for (const change of faulty.filter((item) => !pairs.has(item))) {
      let best: { other: Clean; gap: number } | undefined;
      for (const other of free) {
        const gap = isStrict && !isAlike(change, other) ? Number.POSITIVE_INFINITY : dissimilarity(change, other);
        if (gap < (best?.gap ?? Number.POSITIVE_INFINITY)) best = { other, gap };
      }
      if (!best || !(isStrict || keepsBalance(change, best.other))) continue;
      pairs.set(change, best.other);
      free.delete(best.other);
    }
  }
  return pairs;
}

function dissimilarity(a: ChangeSize, b: ChangeSize): number {
  const apart = (x = 0, y = 0) => Math.abs(Math.log1p(x) - Math.log1p(y));
  const years = Math.abs(Date.parse(a.date) - Date.parse(b.date)) / YEAR_MS;
  return 3 * apart(a.lines, b.lines) + apart(a.codeLines, b.codeLines) + apart(a.files, b.files) / 2 + years / 10;
}

export const NO_PARTNER = "No clean change of about its size is left, and without one its size would give it away.";
