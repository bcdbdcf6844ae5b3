import type { Counts } from "./grade.ts";

/** A share, computed from counts that were averaged within each task and then summed over tasks. */
export interface Metric {
  name: string;
  part(counts: Counts): number;
  whole(counts: Counts): number;
}
