import type { Estimate } from "./metric.ts";

export type Cell = string | number | Estimate | null;

/** A breakdown that a kind adds to the report, as data that any output can draw. */
export interface Table {
  /** A code that scripts can rely on. */
  name: string;
  title: string;
  /** By the key that its cells have in the rows. */
  columns: Record<string, { label: string; format: "text" | "number" | "share" | "dollars" }>;
  rows: Record<string, Cell>[];
  /** How to read it. */
  note?: string;
}
