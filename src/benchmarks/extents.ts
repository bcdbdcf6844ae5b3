import type { Context } from "../context/context.ts";
import type { Benchmark } from "../domain/benchmark.ts";
import { areasOf, type Extent } from "../domain/extent.ts";
import { named } from "../domain/named.ts";
import type { Task } from "../domain/task.ts";

/**
 * Returns a function that gives a task's extent and area. Where there are several repositories, those are the areas.
 */
export async function extentsOf(
  context: Context,
  { kind, tasks, origins }: Benchmark,
): Promise<(task: Task) => Extent & { area: string }> {
  const { extentOf } = named(context.parts.kinds, kind, "kind");
  const extents = new Map<Task, Extent>();
  for (const task of tasks)
    extents.set(task, (await extentOf?.(task, context.store.blobs)) ?? { paths: [], size: 0, unit: "line" });
  const areaOf = areasOf([...extents.values()].flatMap(({ paths }) => paths.slice(0, 1)));
  const names = new Map(origins.length > 1 ? origins.map(({ id, name }) => [id, name]) : []);
  return (task) => {
    const extent = extents.get(task) as Extent;
    return { ...extent, area: names.get(task.repository) ?? areaOf(extent.paths[0]) };
  };
}
