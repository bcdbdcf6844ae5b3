import { z } from "zod";
import { Hash, hashData } from "../common/hash.ts";
import type { Run } from "./run.ts";

/** What the user set out to run. The test that a verdict may use depends on it. */
export const RunDesign = z.object({
  taskHashes: z.array(Hash),
  attemptsPerTask: z.number().int().positive(),
  /** It stops as soon as its comparison is settled. */
  isUntilDecided: z.boolean(),
  /** The `setupId` of each earlier run whose results chose the order of its tasks. */
  orderedBy: z.array(Hash),
});
export type RunDesign = z.infer<typeof RunDesign>;

/** What is known of a run beside what makes its id. Runs that differ only in their judge share one record. */
export const RunRecord = z.object({
  startedAt: z.iso.datetime().optional(),
  /** The name that the user gave to this one run. */
  name: z.string().optional(),
  isHidden: z.boolean().optional(),
  design: RunDesign.optional(),
});
export type RunRecord = z.infer<typeof RunRecord>;

/** The same for runs that share their attempts, whatever their names, benchmarks and judges are. */
export function setupId({ spec, isolation, limits }: Run): string {
  return hashData({ spec, isolation, limits });
}
