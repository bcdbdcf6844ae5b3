import type { Benchmark } from "../core/benchmark.ts";
import { areasOf, type Extent } from "../core/extent.ts";
import { named } from "../core/named.ts";
import type { Task } from "../core/task.ts";
import type { Bench } from "./bench.ts";

/** Each task's extent and area. Where there are several repositories, those are the areas. */
export async function extentsOf(
  bench: Bench,
  { kind, tasks, origins }: Benchmark,
): Promise<Map<Task, Extent & { area: string }>> {
  const { extentOf } = named(bench.parts.kinds, kind, "kind");
  const extents: Extent[] = [];
  for (const task of tasks)
    extents.push((await extentOf?.(task, bench.store.blobs)) ?? { paths: [], size: 0, unit: "line" });
  const areaOf = areasOf(extents.flatMap(({ paths }) => paths.slice(0, 1)));
  const names = new Map(origins.length > 1 ? origins.map(({ id, name }) => [id, name]) : []);
  return new Map(
    tasks.map((task, index) => {
      const extent = extents[index] as Extent;
      return [task, { ...extent, area: names.get(task.repository) ?? areaOf(extent.paths[0]) }];
    }),
  );
}
