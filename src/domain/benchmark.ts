import { z } from "zod";
import { Hash, hashBytes, hashData } from "../common/hash.ts";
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
  /** Its tasks came in an archive, so somebody else wrote their install steps. */
  fromArchive: z.boolean().optional(),
});
export type Origin = z.infer<typeof Origin>;

/** An imported repository's id comes from its name, since its first commit is not known without a clone. */
export function importedOriginId(name: string): string {
  return hashBytes(name.toLowerCase()).slice(0, 40);
}

export function isImported({ id, name }: Origin): boolean {
  return id === importedOriginId(name);
}

/** The version of the public set that a benchmark was imported from. Its hash covers all of its instances, imported or not. */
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
  /**
   * How much of the history the tasks cover. `changes` counts all changes. The others count those after `since`:
   * changes to source code, changes that are tasks, and changes to a file that a task is about.
   */
  history: z
    .object({ changes: z.number(), since: z.string(), ofCode: z.number(), tasks: z.number(), inSameFiles: z.number() })
    .optional(),
  /** Tables that its build made, for people to read. */
  tables: z.array(z.custom<Table>()).optional(),
});
export type Benchmark = z.infer<typeof Benchmark>;

/** Whether the tasks are somebody else's, whose scores on them ours must stay comparable with. */
export function isImportedSet({ variant, origins }: Pick<Benchmark, "variant" | "origins">): boolean {
  return variant !== undefined || origins.some(isImported);
}

export function benchmarkHash(tasks: Task[]): string {
  return hashData(tasks.map((task) => hashOfTask(task)).sort());
}
