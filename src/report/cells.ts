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

/** A share with a denominator of zero is 0 in the data, and must not be shown as a failure. */
export function isUnknown({ value, low, high }: Estimate): boolean {
  return value === null || (value === 0 && low === 0 && high === 1);
}

export function knownScore({ metrics }: { metrics: Record<string, Estimate> }, name: string): number | null {
  const estimate = metrics[name];
  return estimate && !isUnknown(estimate) ? estimate.value : null;
}

/** A score with the name of its metric, unless that is just "score". */
export function scoreText(share: number, metric: string): string {
  return metric === "score" ? percent(share) : `${percent(share)} ${metric}`;
}

export function pointsText(share: number): string {
  return `${(100 * share).toFixed(1)} points`;
}

/** A difference in points, with its sign. */
export function signedPoints(share: number): string {
  const text = (100 * share).toFixed(1);
  if (text === "-0.0") return "+0.0";
  return /^\d/.test(text) ? `+${text}` : text;
}

/** A score, or how far it may lie where some are missing. */
export function rangeText({ low, high }: { low: number; high: number }): string {
  return percent(low) === percent(high) ? percent(low) : `${percent(low)} to ${percent(high)}`;
}

/** `equals` goes before a value that is given as it is. */
export function pText(p: number, equals = ""): string {
  if (p < 0.001) return "< 0.001";
  // A significant value must not be rounded up to 0.050.
  if (p < 0.05) return equals + Math.min(p, 0.049).toFixed(3);
  return equals + p.toFixed(p < 0.1 ? 3 : 2);
}

export function secondsText(seconds: number | null): string {
  if (seconds === null) return "-";
  if (seconds >= 100) return `${(seconds / 60).toFixed(1)} min`;
  return `${seconds.toFixed(seconds < 10 ? 1 : 0)} s`;
}
