import { lstatSync, readdirSync } from "node:fs";
import { join } from "node:path";

/** The bytes that a file or a folder takes. A file with several names counts once, and what vanishes meanwhile not at all. */
export function diskUse(path: string, seen = new Set<number>()): number {
  try {
    const stats = lstatSync(path);
    if (stats.isFile() && stats.nlink > 1 && seen.size === seen.add(stats.ino).size) return 0;
    const inside = stats.isDirectory() ? readdirSync(path) : [];
    return inside.reduce((sum, name) => sum + diskUse(join(path, name), seen), stats.blocks * 512);
  } catch {
    return 0;
  }
}
