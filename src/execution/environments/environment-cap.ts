import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { rename, rm, utimes } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { sum } from "../../domain/metric.ts";
import { diskUse } from "../../system/disk-use.ts";
import { entriesOf } from "../../system/host-paths.ts";
import { scratch } from "../../system/scratch.ts";

/** Whoever uses an environment touches its folder this often, which is how other processes know. */
const BEAT_MS = 20_000;

export function markUsed(folder: string): Promise<void> {
  return utimes(folder, new Date(), new Date()).catch(() => {});
}

/** Keeps environments from being removed, until it is disposed of. */
export function hold(folders: string[]): Disposable {
  const timer = setInterval(() => Promise.all(folders.map(markUsed)), BEAT_MS).unref();
  return { [Symbol.dispose]: () => clearInterval(timer) };
}

const usedAt = (folder: string) => statSync(folder, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
const isIdle = (folder: string) => Date.now() - usedAt(folder) >= 3 * BEAT_MS;
const foldersIn = (cache: string) =>
  entriesOf(join(cache, "environments")).filter((path) => /^[0-9a-f]+$/.test(basename(path)));

/** Those that may be in use. */
export function busyEnvironments(cache: string): string[] {
  return foldersIn(cache).filter((folder) => !isIdle(folder));
}

/** Removes the environments that were used longest ago until the rest fit in `bytes`. One that is in use stays. */
export async function trimEnvironments(cache: string, bytes: number): Promise<void> {
  const all = foldersIn(cache)
    .map((folder) => ({ folder, size: sizeOf(folder), used: usedAt(folder) }))
    .sort((a, b) => a.used - b.used);
  let total = sum(all.map(({ size }) => size));
  for (const { folder, size } of all) {
    if (total <= bytes || !isIdle(folder)) continue;
    // It is gone at once for others, however long removing takes.
    await using bin = await scratch(dirname(folder));
    await rename(folder, join(bin.path, "old")).catch(() => {});
    await rm(noteOf(folder), { force: true });
    total -= size;
  }
}

const noteOf = (folder: string) => join(folder, "../../sizes", basename(folder));

/** An environment never changes, so it is measured once. */
function sizeOf(folder: string): number {
  const note = noteOf(folder);
  const noted = existsSync(note) ? Number(readFileSync(note, "utf8")) : 0;
  if (noted > 0) return noted;
  const size = diskUse(folder);
  mkdirSync(dirname(note), { recursive: true });
  writeFileSync(note, String(size));
  return size;
}
