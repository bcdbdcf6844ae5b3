import { z } from "zod";
import { CommitPrefix, Hash, hashData } from "../common/hash.ts";
import { memo } from "../common/memo.ts";
import { Environment, installsOf } from "./environment.ts";
import { Proposed } from "./proposal.ts";

/** All that an agent is told. */
export const Brief = z.object({
  prompt: z.string(),
  /** The part of it to search for, where the rest says only how to answer. */
  question: z.string().optional(),
});
export type Brief = z.infer<typeof Brief>;

/** A kind's instructions, which precede the brief: for an agent with a workspace, and for one that can only reply. */
export const Instructions = z.object({ inWorkspace: z.string(), byReply: z.string() });
export type Instructions = z.infer<typeof Instructions>;

/** What repairs have made of a task since it was proved or imported. */
const Repaired = z.object({
  /** The fields as they were. The key is there only if a repair changed it. */
  from: z.object({ brief: Brief, tags: z.array(z.string()), key: z.unknown().optional() }),
  /** `model` is null for a rule. */
  by: z.array(z.object({ name: z.string(), model: z.string().nullable(), note: z.string() })),
});

export const Task = z.object({
  id: z.string(),
  kind: z.string(),
  /** The id of the repository that holds `base`. */
  repository: z.string(),
  change: CommitPrefix,
  base: CommitPrefix,
  /** For a task that joins several changes: their commits. It never counts in one score with a task of one of them. */
  parts: z.array(CommitPrefix).optional(),
  /** The blob of a patch that turns `base` into what the agent is given, for a task whose fault was made up. */
  basePatch: Hash.optional(),
  /** For a task that comes without an environment: the commit to make one from. */
  setupCommit: CommitPrefix.optional(),
  date: z.iso.datetime(),
  /** For lists, where the first line of the brief would not do. */
  title: z.string().optional(),
  brief: Brief,
  /** The brief that it had before any edit. */
  original: Brief.optional(),
  repaired: Repaired.optional(),
  proposal: Proposed.optional(),
  /** Two tasks with the same value are one unit, as `pairs.ts` describes. */
  pair: z.string().optional(),
  /** The `change` of the task that this one is there to balance. Where that is left out as unsound, so is this. */
  partnerOf: z.string().optional(),
  tags: z.array(z.string()),
  flags: z.array(z.string()),
  environment: Environment.nullable(),
  grader: z.string(),
  /** Agents never see this. The task's kind defines its shape. */
  key: z.unknown(),
});
export type Task<Key = unknown> = Omit<z.infer<typeof Task>, "key"> & { key: Key };

/** The tag of a task that even a capable agent is likely to fail. */
export const HARD = "hard";

const hashes = new WeakMap<Task, string>();

/** A task never changes, so its hash is worked out once, or taken as `known`. */
export function hashOfTask(task: Task, known?: unknown): string {
  return memo(hashes, task, () => (typeof known === "string" ? known : hashData(task)));
}

/** The commits that are needed to make the task's workspace. */
export function commitsOf({ base, environment, proposal }: Pick<Task, "base" | "environment" | "proposal">): string[] {
  const installed = (environment ? installsOf(environment) : []).flatMap(({ recipe, older }) => [
    recipe.commit,
    recipe.base,
    older?.commit,
  ]);
  return [proposal?.first ?? base, proposal?.head, ...installed].flatMap((commit) => commit ?? []);
}
