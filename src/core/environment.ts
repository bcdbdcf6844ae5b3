import { z } from "zod";
import { CommitPrefix, Hash } from "./hash.ts";

/** What it takes to install the same dependencies again on any machine. It holds no local path and no credential. */
export const Recipe = z.object({
  ecosystem: z.string(),
  /** The commit whose manifests were installed. */
  commit: CommitPrefix,
  /** The interpreter's release line, such as `3.11` or `20`. */
  toolchain: z.string(),
  /** Every installed package with its resolved version, sorted. */
  packages: z.array(z.string()),
  /** The blob of a lock file that the install wrote, where the commit's own was missing or stale. */
  lock: Hash.optional(),
  /** Read only by the ecosystem. */
  details: z.record(z.string(), z.json()),
});
export type Recipe = z.infer<typeof Recipe>;

/** All that turns a tree into a workspace where tests can run. */
export const Environment = z.object({
  recipe: Recipe,
  /** A shell line that runs in each new workspace, without network. */
  build: z.string().nullable(),
  variables: z.record(z.string(), z.string()),
});
export type Environment = z.infer<typeof Environment>;

/** The ecosystem of a task that runs in an image of its own. Its recipe's toolchain is that image. */
export const IMAGE = "image";
