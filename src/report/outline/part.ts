import type { Table } from "../../domain/table.ts";

/** A paragraph, a table, or remarks on one thing. */
export type OutlinePart = string | Table | { title: string; lines: string[] };
