import { z } from "zod";
import { CommitId } from "../common/hash.ts";

/** One step of the main line, or of a branch that a sync merge brought into it. */
export const Change = z.object({
  commit: CommitId,
  /** The previous commit of the main line. A root commit has none. */
  base: CommitId.nullable(),
  /** When it landed: the committer date, in UTC. */
  date: z.iso.datetime(),
  /** When the first of its commits was written. */
  began: z.iso.datetime(),
  shape: z.enum(["merge", "squash", "rebase", "direct"]),
  /** The commit's own message, then those of the commits that it merged, oldest first. */
  messages: z.array(z.string()),
  /** The commits, in the order of `messages`. */
  commits: z.array(CommitId),
  paths: z.array(z.string()),
  /** Source files in which it changed tests: only those, or the code around them too. */
  mixed: z.record(z.string(), z.enum(["tests", "both"])).optional(),
  /** The latest tag of the history before it. */
  tag: z.string().optional(),
});
export type Change = z.infer<typeof Change>;
