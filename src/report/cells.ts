import { dollars, percent } from "../common/words.ts";
import type { Estimate } from "../domain/metric.ts";
import type { Cell, Column } from "../domain/table.ts";

export function cellText(cell: Cell | undefined, format: Column["format"]): string {
  if (cell === null || cell === undefined) return "-";
  if (typeof cell === "string") return cell;
  if (typeof cell === "object") return isUnknown(cell) ? "-" : `${percent(cell.value ?? 0)} (${intervalText(cell)})`;
  if (format === "share") return percent(cell);
  return format === "dollars" ? dollars(cell) : cell.toLocaleString("en-US", { maximumFractionDigits: 2 });
}

export function intervalText({ low, high }: Estimate): string {
  return low === null || high === null ? "-" : `${percent(low)} to ${percent(high)}`;
}

/** A share of nothing is 0 in the data, and would read as a failure. */
export function isUnknown({ value, low, high }: Estimate): boolean {
  return value === null || (value === 0 && low === 0 && high === 1);
}

export function knownScore({ metrics }: { metrics: Record<string, Estimate> }, name: string): number | null {
  const estimate = metrics[name];
  return estimate && !isUnknown(estimate) ? estimate.value : null;
}

export function pointsText(share: number): string {
  return `${(100 * share).toFixed(1)} points`;
}

/** A difference in points, with its sign. */
export function signedPoints(share: number): string {
  return (100 * share)
    .toFixed(1)
    .replace(/^-(?=0\.0$)/, "")
    .replace(/^(?=\d)/, "+");
}

/** A score, or how far it may lie where some are missing. */
export function rangeText({ low, high }: { low: number; high: number }): string {
  return percent(low) === percent(high) ? percent(low) : `${percent(low)} to ${percent(high)}`;
}

/** `equals` goes before a value that is given as it is. */
export function pText(p: number, equals = ""): string {
  return p < 0.001 ? "< 0.001" : equals + (p < 0.1 ? (p < 0.05 ? Math.min(p, 0.049) : p).toFixed(3) : p.toFixed(2));
}

export function secondsText(seconds: number | null): string {
  if (seconds === null) return "-";
  return seconds < 100 ? `${seconds.toFixed(seconds < 10 ? 1 : 0)} s` : `${(seconds / 60).toFixed(1)} min`;
}
