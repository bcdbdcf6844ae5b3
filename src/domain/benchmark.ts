import { z } from "zod";
import { Hash, hashData } from "../common/hash.ts";
import { Dropped } from "./dropped.ts";
import type { Table } from "./table.ts";
import { hashOfTask, Task } from "./task.ts";

/** Where a benchmark's commits come from. */
export const Origin = z.object({
  /** The same for every clone. Tasks and jobs name a repository only by this. */
  id: z.string(),
  /** `owner/name` where a remote tells it, else the folder's name. */
  name: z.string(),
  /** A path or a URL without credentials, to clone again from. */
  location: z.string(),
  /** Where to ask for the commits of pull requests that `location` lacks. */
  remote: z.string().optional(),
  /** Its tasks came in an archive, and so their install steps are somebody else's. */
  fromArchive: z.boolean().optional(),
});
export type Origin = z.infer<typeof Origin>;

/** The public set that a benchmark was imported from. Its hash covers all of its instances, imported or not. */
export const Variant = z.object({ name: z.string(), hash: Hash, instances: z.number().int() });
export type Variant = z.infer<typeof Variant>;

export function variantText({ name, hash }: Variant): string {
  return `${name} (${hash.slice(0, 12)})`;
}

export const Benchmark = z.object({
  name: z.string(),
  kind: z.string(),
  hash: Hash,
  /** Counts from 1 under each name. The store gives it. */
  version: z.number().int().optional(),
  variant: Variant.optional(),
  origins: z.array(Origin),
  /** Candidates in the range asked for, whether or not a limit stopped the build before them. */
  candidates: z.number().int(),
  /** Made by `try`, which may replace it. */
  sample: z.boolean(),
  tasks: z.array(Task),
  dropped: z.array(Dropped),
  /** All changes; and since that date those to source code, those that are tasks, and those to a file that a task is about. */
  history: z
    .object({ changes: z.number(), since: z.string(), ofCode: z.number(), tasks: z.number(), inSameFiles: z.number() })
    .optional(),
  /** What its build found out on the way. */
  tables: z.array(z.custom<Table>()).optional(),
});
export type Benchmark = z.infer<typeof Benchmark>;

export function benchmarkHash(tasks: Task[]): string {
  return hashData(tasks.map((task) => hashOfTask(task)).sort());
}
