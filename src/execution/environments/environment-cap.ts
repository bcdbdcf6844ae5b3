import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { rename, rm, utimes } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { sum } from "../../domain/metric.ts";
import { diskUse } from "../../system/disk-use.ts";
import { entriesOf } from "../../system/host-paths.ts";
import { scratch } from "../../system/scratch.ts";

/** A process touches the folder of each environment that it uses this often, so that other processes can tell. */
const HEARTBEAT_MS = 20_000;

export function markUsed(folder: string): Promise<void> {
  return utimes(folder, new Date(), new Date()).catch(() => {});
}

/** Keeps environments from being removed, until it is disposed of. */
export function hold(folders: string[]): Disposable {
  const timer = setInterval(() => Promise.all(folders.map(markUsed)), HEARTBEAT_MS).unref();
  return { [Symbol.dispose]: () => clearInterval(timer) };
}

const usedAt = (folder: string) => statSync(folder, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
const isIdle = (folder: string) => Date.now() - usedAt(folder) >= 3 * HEARTBEAT_MS;
const foldersIn = (cache: string) =>
  entriesOf(join(cache, "environments")).filter((path) => /^[0-9a-f]+$/.test(basename(path)));

/** The environments that may be in use. */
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
    // Renaming hides it from other processes at once, however long the removal takes.
    await using trash = await scratch(dirname(folder));
    await rename(folder, join(trash.path, "old")).catch(() => {});
    await rm(sizeFileOf(folder), { force: true });
    total -= size;
  }
}

const sizeFileOf = (folder: string) => join(folder, "../../sizes", basename(folder));

/** An environment never changes, so it is measured once. */
function sizeOf(folder: string): number {
  const sizeFile = sizeFileOf(folder);
  const recorded = existsSync(sizeFile) ? Number(readFileSync(sizeFile, "utf8")) : 0;
  if (recorded > 0) return recorded;
  const size = diskUse(folder);
  mkdirSync(dirname(sizeFile), { recursive: true });
  writeFileSync(sizeFile, String(size));
  return size;
}
