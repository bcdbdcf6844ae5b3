import { lstatSync, readdirSync } from "node:fs";
import { join } from "node:path";

/** The bytes that a file or a folder takes. Hard links count once, and a file that vanishes meanwhile is skipped. */
export function diskUse(path: string, seen = new Set<number>()): number {
  try {
    const stats = lstatSync(path);
    if (stats.isFile() && stats.nlink > 1) {
      if (seen.has(stats.ino)) return 0;
      seen.add(stats.ino);
    }
    const inside = stats.isDirectory() ? readdirSync(path) : [];
    return inside.reduce((sum, name) => sum + diskUse(join(path, name), seen), stats.blocks * 512);
  } catch {
    return 0;
  }
}
