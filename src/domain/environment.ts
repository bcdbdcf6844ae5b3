import { z } from "zod";
import { CommitPrefix, Hash } from "../common/hash.ts";

/** What it takes to install the same dependencies again on any machine. It holds no local path and no credential. */
export const Recipe = z.object({
  ecosystem: z.string(),
  /** The commit whose manifests were installed. */
  commit: CommitPrefix,
  /** The commit before it, where the environment holds that one's dependencies too. */
  base: CommitPrefix.optional(),
  /** The project's folder, if it is not the repository's. */
  root: z.string().optional(),
  /** The interpreter's release line, such as `3.11` or `20`. */
  toolchain: z.string(),
  /** The project's own image, if it was installed on that one's system. */
  image: z.string().optional(),
  /** Every installed package with its resolved version, sorted. */
  packages: z.array(z.string()),
  /** The dependencies that were left out, since they do not build or cannot be fetched. */
  omitted: z.array(z.string()).optional(),
  /** The blob of a lock file that the install wrote, where the commit's own was missing or stale. */
  lock: Hash.optional(),
  /** Read only by the ecosystem. */
  details: z.record(z.string(), z.json()),
});
export type Recipe = z.infer<typeof Recipe>;

/** How one project of a repository is made ready. */
export const Install = z.object({
  recipe: Recipe,
  /** For a tree whose manifests still ask for what the real fix moved away from. */
  older: Recipe.optional(),
  /** A shell line that runs in the project's folder of each new workspace, without network. */
  build: z.string().nullable(),
});
export type Install = z.infer<typeof Install>;

const line = z.string().min(1);

/** A server that tests need. In all its texts, `{port}` is a free port and `{data}` an empty folder. */
export const Service = z.strictObject({
  setup: line.optional().describe("A shell line that fills {data}, before the first start."),
  start: line.describe("A shell line that runs the server in the foreground."),
  ready: line.describe("A shell line that succeeds once the server answers."),
  migrate: line.optional().describe("A shell line to run when it is first ready."),
  seconds: z.number().positive().max(3600).default(60).describe("How long it may take to get ready."),
  variables: z
    .record(z.string().regex(/^\w+$/), z.union([z.string(), z.number(), z.boolean()]).transform(String))
    .default({})
    .describe("Variables that lead tests and agents to it."),
});
export type Service = z.infer<typeof Service>;

/** All that turns a tree into a workspace where tests can run. */
export const Environment = Install.extend({
  /** Further projects that the change touched. */
  others: z.array(Install).optional(),
  variables: z.record(z.string(), z.string()),
  services: z.record(z.string(), Service).optional(),
  /** The latest tag before the change, for builds that take their version from git. */
  tag: z.string().optional(),
});
export type Environment = z.infer<typeof Environment>;

export function installsOf({ recipe, older, build, others = [] }: Environment): Install[] {
  return [{ recipe, ...(older && { older }), build }, ...others];
}

/** The ecosystem of a task that runs in an image of its own. Its recipe's toolchain is that image. */
export const IMAGE = "image";
