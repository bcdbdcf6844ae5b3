import type { Estimate } from "../../core/metric.ts";
import type { Cell, Table } from "../../core/table.ts";
import { dollars } from "../../core/words.ts";
import { agentLabel, oneLine, percent, table } from "./text.ts";

export function tableText({ title, columns, rows, note }: Table): string {
  const entries = Object.entries(columns);
  const heading = entries.map(([, { label }]) => label);
  const body = rows.map((row) =>
    entries.map(([name, { format }], index) => cellText(row[name] ?? null, format, index === entries.length - 1)),
  );
  return [title, table(heading.some(Boolean) ? [heading, ...body] : body), note && `  ${note}`]
    .filter(Boolean)
    .join("\n");
}

function cellText(cell: Cell, format: Table["columns"][string]["format"], isLast: boolean): string {
  if (cell === null) return "-";
  if (typeof cell === "string") return isLast ? oneLine(cell, 600) : agentLabel(cell);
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
