import type { Estimate } from "./metric.ts";

export type Cell = string | number | Estimate | null;

export interface Column {
  label: string;
  format: "text" | "number" | "share" | "dollars";
}

/** A breakdown that a kind adds to the report, as data that any output can draw. */
export interface Table {
  /** A code that scripts can rely on. */
  name: string;
  title: string;
  /** By the key that its cells have in the rows. */
  columns: Record<string, Column>;
  rows: Record<string, Cell>[];
  /** How to read it. */
  note?: string;
  /** What limits the trust in the scores. A short report prints it without the table. */
  warning?: string;
}

const formatted =
  (format: Column["format"]) =>
  (label: string): Column => ({ label, format });
export const column = { text: formatted("text"), number: formatted("number"), share: formatted("share") };
