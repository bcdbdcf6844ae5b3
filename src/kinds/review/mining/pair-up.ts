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

/** The chance that a faulty change's value is above a clean one's, ties counting half. At 0.5, the value tells nothing. */
function auc(faulty: number[], clean: number[]): number {
  const wins = sum(faulty.map((value) => sum(clean.map((other) => (Math.sign(value - other) + 1) / 2))));
  return wins / (faulty.length * clean.length);
}

export function sizeAuc(faulty: Pick<ChangeSize, "lines">[], clean: Pick<ChangeSize, "lines">[]): number {
  const linesOf = ({ lines }: Pick<ChangeSize, "lines">) => lines;
  return auc(faulty.map(linesOf), clean.map(linesOf));
}

export function dateAuc(faulty: Pick<ChangeSize, "date">[], clean: Pick<ChangeSize, "date">[]): number {
  return auc(faulty.map(timeOf), clean.map(timeOf));
}

const timeOf = ({ date }: Pick<ChangeSize, "date">) => Date.parse(date);

/**
 * Pairs each faulty change with the most similar clean one, in the order of the list. A faulty change with no clean one
 * of about its size gets the nearest within a year, as long as size and date still tell nothing.
 */
export function pairUp<Faulty extends ChangeSize, Clean extends ChangeSize>(
  faulty: Faulty[],
  clean: Clean[],
): Map<Faulty, Clean> {
  const pairs = new Map<Faulty, Clean>();
  const free = new Set(clean);
  const keepsBalance = (change: Faulty, other: Clean) =>
    [sizeAuc, dateAuc].every(
      (aucOf) => Math.abs(aucOf([...pairs.keys(), change], [...pairs.values(), other]) - 0.5) <= MAX_AUC_SKEW,
    );
  // How much later the faulty changes are than their partners, in all. Each new partner is chosen to even that out.
  let lead = 0;
  for (const isStrict of [true, false]) {
    for (const change of faulty.filter((item) => !pairs.has(item))) {
      const allowed = [...free].filter((other) => (isStrict ? isAlike : isOfItsTime)(change, other));
      const gaps = allowed.map((other) => dissimilarity(change, other, lead));
      const best = allowed[gaps.indexOf(gaps.reduce((a, b) => Math.min(a, b), Number.POSITIVE_INFINITY))];
      if (!best || !(isStrict || pairs.size < FEW_PAIRS || keepsBalance(change, best))) continue;
      pairs.set(change, best);
      free.delete(best);
      lead += timeOf(change) - timeOf(best);
    }
  }
  return pairs;
}

function isOfItsTime(a: ChangeSize, b: ChangeSize): boolean {
  return Math.abs(timeOf(a) - timeOf(b)) <= YEAR_MS;
}

function isAlike(a: ChangeSize, b: ChangeSize): boolean {
  return Math.max(a.lines, b.lines) <= 1.4 * Math.min(a.lines, b.lines) + 3 && isOfItsTime(a, b);
}

function dissimilarity(a: ChangeSize, b: ChangeSize, lead: number): number {
  const apart = (x = 0, y = 0) => Math.abs(Math.log1p(x) - Math.log1p(y));
  const gap = timeOf(a) - timeOf(b);
  const years = (Math.abs(gap) + 2 * Math.abs(lead + gap)) / YEAR_MS;
  return 3 * apart(a.lines, b.lines) + apart(a.codeLines, b.codeLines) + apart(a.files, b.files) / 2 + years;
}

export const NO_PARTNER =
  "No clean change of about its size and date is left, and without one these would give it away.";
