import type { Origin } from "../domain/benchmark.ts";
import { UserError } from "../domain/errors.ts";
import { commitsOf, type Task } from "../domain/task.ts";
import type { Clones } from "../repository/clones.ts";
import type { Context } from "./context.ts";

/** Brings the tasks' commits into the cache. It throws if no task's can be had. Where only some cannot, those tasks end in errors. */
export async function restoreCommits(
  { progress }: Context,
  clones: Clones,
  origin: Origin,
  tasks: Task[],
): Promise<void> {
  const clone = await clones.open(origin);
  if (
    (
      await clone.lacking(
        tasks.flatMap((task) => [...commitsOf(task), ...(task.setupCommit ? [task.setupCommit] : [])]),
      )
    ).length === 0
  )
    return;
  if (origin.location) progress({ type: "note", text: `Fetching commits of ${origin.name} from ${origin.location}.` });
  const { missing, failure } = await clones.obtain(
    origin,
    tasks.flatMap((task) => [task.base, task.setupCommit ?? task.base, ...commitsOf(task)]),
  );
  if (tasks.some((task) => commitsOf(task).every((commit) => !missing.includes(commit)))) return;
  throw new UserError(
    "repository-gone",
    `The cache lacks commits of ${origin.name}, and ${origin.location ? `${origin.location} does not have them` : "it is not known where they are"}. ${failure ?? ""}`.trim(),
    `Build the benchmark again from a clone that has them, or import it again with --repo ${origin.name}=PATH.`,
  );
}
