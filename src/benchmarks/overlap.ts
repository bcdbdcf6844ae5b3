import { count } from "../common/words.ts";
import { overlapsWith } from "../domain/overlap.ts";
import { HARD, type Task } from "../domain/task.ts";

/**
 * Leaves out what would count a change twice: a joined task, or else its parts. The parts stay, since more tasks give
 * a surer score, unless hard tasks were asked for.
 */
export function withoutOverlap(tasks: Task[], { tags = [] }: { tags?: string[] | undefined }): Task[] {
  const prefersJoined = tags.some((list) => list.split(",").includes(HARD));
  const isPreferred = ({ parts }: Task) => (parts !== undefined) === prefersJoined;
  const overlaps = overlapsWith(tasks.filter(isPreferred));
  return tasks.filter((task) => isPreferred(task) || !overlaps(task));
}

/** Says what `withoutOverlap` took from `all`. */
export function overlapNote({ name }: { name: string }, all: Task[], kept: Task[]): string {
  const joined = all.filter((task) => task.parts && !kept.includes(task)).length;
  const left =
    joined > 0
      ? `${count(joined, "joined task")} whose parts count. --tag hard or --tag source:joined takes joined tasks in their place`
      : `${count(all.length - kept.length, "task")} that a joined task holds`;
  return `Left out of "${name}": ${left}.`;
}
