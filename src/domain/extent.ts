import { groupBy } from "../common/grouping.ts";

/** How much of a repository a task is about. */
export interface Extent {
  /** The main path comes first. */
  paths: string[];
  size: number;
  unit: "line" | "file";
}

const BOUNDS = { line: [10, 50, 200], file: [1, 2, 4] };

/** A class of sizes, such as `11 to 50 lines`. `rank` orders the classes. */
export function sizeClassOf({ size, unit }: Extent): { label: string; rank: number } {
  if (size === 0) return { label: "unknown", rank: 9 };
  const bounds = BOUNDS[unit];
  const rank = bounds.filter((bound) => size > bound).length;
  const from = (bounds[rank - 1] ?? 0) + 1;
  const to = bounds[rank];
  if (to === undefined) return { label: `over ${from - 1} ${unit}s`, rank };
  const range = from === to ? `${to}` : `${from} to ${to}`;
  return { label: `${range} ${unit}${to === 1 ? "" : "s"}`, rank };
}

/** A folder that holds this share of the paths is too coarse to be an area. */
const CROWDED = 0.6;

/** Names the part of the repository that a path is in, at the depth at which these paths spread out. */
export function areasOf(paths: string[]): (path: string | undefined) => string {
  const opened = new Set([""]);
  const areaOf = (path: string) => {
    const parts = path.split("/");
    const depth = parts.findIndex((_, at) => !opened.has(parts.slice(0, at + 1).join("/")));
    return parts.slice(0, depth < 0 ? undefined : depth + 1).join("/");
  };
  for (;;) {
    const areas = [...groupBy(paths, areaOf)];
    const crowded = areas.find(([area, inside]) => inside.length > CROWDED * paths.length && inside[0] !== area)?.[0];
    if (crowded === undefined || opened.has(crowded)) return (path) => (path ? areaOf(path) : "unknown");
    opened.add(crowded);
  }
}
