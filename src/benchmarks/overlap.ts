import { count } from "../common/words.ts";
import { HARD, type Task } from "../domain/task.ts";

/**
 * Leaves out what would count a change twice: a joined task, or else its parts. The parts stay, since more tasks give
 * a surer score, unless hard tasks were asked for.
 */
export function withoutOverlap(tasks: Task[], { tags = [] }: { tags?: string[] | undefined }): Task[] {
  if (tags.some((list) => list.split(",").includes(HARD))) {
    const parts = new Set(tasks.flatMap((task) => task.parts ?? []));
    return tasks.filter((task) => task.parts || !parts.has(task.change));
  }
  const singles = new Set(tasks.flatMap((task) => (task.parts ? [] : task.change)));
  return tasks.filter((task) => !task.parts?.some((part) => singles.has(part)));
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
