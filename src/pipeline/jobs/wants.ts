import { installsOf } from "../../core/environment.ts";
import type { Task } from "../../core/task.ts";
import { shortIdentity } from "../../execution/environments.ts";

/** A worker that has had a job of the task may have seen its reference pass. One with its environment need not install. */
export function wantsOf({ id, environment }: Pick<Task, "id" | "environment">): string[] {
  return environment ? [`task ${id}`, ...installsOf(environment).map(({ recipe }) => shortIdentity(recipe))] : [];
}
