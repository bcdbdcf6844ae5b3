import { DAY_MS } from "../../../common/dates.ts";
import { sum } from "../../../domain/metric.ts";

export interface Sized {
  /** Added and removed: in all, and in code. */
  lines: number;
  codeLines?: number;
  files: number;
  date: string;
}

/** With fewer pairs than this, a faulty change is worth more than the balance. */
export const FEW_PAIRS = 10;
const MOST_SKEW = 0.05;
const YEAR_MS = 365 * DAY_MS;

/** The chance that a faulty change is larger than a clean one, ties counting half. At 0.5, size tells nothing. */
export function sizeAuc(faulty: Pick<Sized, "lines">[], clean: Pick<Sized, "lines">[]): number {
  const wins = sum(faulty.map((one) => sum(clean.map((other) => (Math.sign(one.lines - other.lines) + 1) / 2))));
  return wins / (faulty.length * clean.length);
}

/**
 * Gives each faulty change the clean one that is most like it, the earlier in the list choosing first. One that has
 * none of about its size gets the nearest, for as long as size still does not tell the two sorts apart.
 */
export function pairUp<Faulty extends Sized, Clean extends Sized>(
  faulty: Faulty[],
  clean: Clean[],
): Map<Faulty, Clean> {
  const pairs = new Map<Faulty, Clean>();
  const free = new Set(clean);
  const isAlike = (a: Sized, b: Sized) => Math.max(a.lines, b.lines) <= 1.4 * Math.min(a.lines, b.lines) + 3;
  const keepsBalance = (one: Faulty, other: Clean) =>
    pairs.size < FEW_PAIRS || Math.abs(sizeAuc([...pairs.keys(), one], [...pairs.values(), other]) - 0.5) <= MOST_SKEW;
  for (const isStrict of [true, false]) {
    for (const one of faulty.filter((item) => !pairs.has(item))) {
      let best: { other: Clean; gap: number } | undefined;
      for (const other of free) {
        const gap = isStrict && !isAlike(one, other) ? Number.POSITIVE_INFINITY : unlikeness(one, other);
        if (gap < (best?.gap ?? Number.POSITIVE_INFINITY)) best = { other, gap };
      }
      if (!best || !(isStrict || keepsBalance(one, best.other))) continue;
      pairs.set(one, best.other);
      free.delete(best.other);
    }
  }
  return pairs;
}

function unlikeness(a: Sized, b: Sized): number {
  const apart = (x = 0, y = 0) => Math.abs(Math.log1p(x) - Math.log1p(y));
  const years = Math.abs(Date.parse(a.date) - Date.parse(b.date)) / YEAR_MS;
  return 3 * apart(a.lines, b.lines) + apart(a.codeLines, b.codeLines) + apart(a.files, b.files) / 2 + years / 10;
}

export const NO_PARTNER = "No clean change of about its size is left, and without one its size would give it away.";
