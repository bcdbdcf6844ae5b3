import type { Origin } from "../domain/benchmark.ts";
import { UserError } from "../domain/errors.ts";
import { commitsOf, type Task } from "../domain/task.ts";
import type { Clones } from "../repository/clones.ts";
import type { Context } from "./context.ts";

/**
 * Brings the tasks' commits into the cache. It throws if every task lacks a commit afterwards. If only some do, those
 * tasks end in errors later.
 */
export async function restoreCommits(
  { progress }: Context,
  clones: Clones,
  origin: Origin,
  tasks: Task[],
): Promise<void> {
  const clone = await clones.open(origin);
  const needed = tasks.flatMap((task) => commitsOf(task).concat(task.setupCommit ?? []));
  const lacking = await clone.missingCommits(needed);
  if (lacking.length === 0) return;

  const { name, location } = origin;
  if (location) progress({ type: "note", text: `Fetching commits of ${name} from ${location}.` });
  const wanted = tasks.flatMap((task) => [task.base, task.setupCommit ?? task.base, ...commitsOf(task)]);
  const { missing, failure = "" } = await clones.obtain(origin, wanted);
  const hasCommits = (task: Task) => commitsOf(task).every((commit) => !missing.includes(commit));
  if (tasks.some(hasCommits)) return;

  const reason = location ? `${location} does not have them` : "it is not known where they are";
  throw new UserError(
    "repository-gone",
    `The cache lacks commits of ${name}, and ${reason}. ${failure}`.trim(),
    `Build the benchmark again from a clone that has them, or import it again with --repo ${name}=PATH.`,
  );
}
