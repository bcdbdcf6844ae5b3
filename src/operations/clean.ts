import { rename } from "node:fs/promises";
import { join } from "node:path";
import { takeCache } from "../context/cache-lock.ts";
import type { Context } from "../context/context.ts";
import { sum } from "../domain/metric.ts";
import { named } from "../domain/named.ts";
import { busyEnvironments } from "../execution/environments/environment-cap.ts";
import { diskUse } from "../system/disk-use.ts";
import { entriesOf } from "../system/host-paths.ts";
import { scratch } from "../system/scratch.ts";

/** The default parts can be made again at no cost but time. */
const PARTS = [
  { name: "environments", folders: ["environments"], isDefault: true, holds: "installed dependencies" },
  {
    name: "workspaces",
    folders: ["workspaces"],
    isDefault: true,
    holds: "checkouts in use, or left by a killed command",
  },
  { name: "downloads", folders: ["downloads"], isDefault: true, holds: "packages and public sets" },
  { name: "index", folders: ["code", "agent-hashes"], isDefault: true, holds: "the code index" },
  { name: "toolchains", folders: ["toolchains", "tools"], holds: "interpreters and tools that were fetched" },
  { name: "forges", folders: ["forges"], holds: "pull requests and issues" },
  { name: "repositories", folders: ["repositories", "remotes"], holds: "the commits that tasks need" },
  { name: "replies", folders: ["replies"], holds: "models' replies, which were paid for" },
];

export interface CleanOptions {
  /** The default is those that cost only time to make again. */
  parts?: string[] | undefined;
  all?: boolean | undefined;
  /** Only measure. */
  dryRun?: boolean | undefined;
}

export interface Cleaned {
  cache: string;
  /** In bytes: what each takes now, what was freed or would be, and what is kept because it may be in use. */
  parts: { name: string; holds: string; bytes: number; freed: number; inUse: number }[];
  /** A command or a worker is using the cache, so nothing that it may need was freed. */
  isBusy: boolean;
  store: { folder: string; bytes: number };
}

/** Frees parts of the cache, and never any results. While a command uses the cache, nothing is freed. */
export async function clean({ cache, storeFolder }: Context, options: CleanOptions): Promise<Cleaned> {
  const asked = (options.parts ?? []).map((name) => named(PARTS, name, "part").name);
  // An environment runs on the tools that it was made with.
  if (asked.includes("toolchains")) asked.push("environments");
  const measure = (folders: string[]) => sum(folders.map((folder) => diskUse(join(cache, folder))));
  const sized = PARTS.map((part) => ({ ...part, before: measure(part.folders) }));
  const isAsked = ({ name, isDefault }: (typeof PARTS)[number]) =>
    asked.length > 0 ? asked.includes(name) : isDefault;
  const chosen = sized.filter((part) => part.before > 0 && (options.all || isAsked(part)));
  const toFree = options.dryRun ? [] : chosen.flatMap(({ folders }) => folders);
  const isBusy = chosen.length > 0 && !(await freeIfIdle(cache, toFree));

  const parts = sized.map((part) => {
    const { name, holds, folders, before } = part;
    if (!chosen.includes(part)) return { name, holds, bytes: before, freed: 0, inUse: 0 };
    if (isBusy) return { name, holds, bytes: before, freed: 0, inUse: before };
    const bytes = options.dryRun ? before : measure(folders);
    const inUse = name === "environments" ? sum(busyEnvironments(cache).map((folder) => diskUse(folder))) : 0;
    return { name, holds, bytes, freed: Math.max(0, before - (options.dryRun ? inUse : bytes)), inUse };
  });
  return { cache, parts, isBusy, store: { folder: storeFolder, bytes: diskUse(storeFolder) } };
}

/** Deletes the folders and returns true, unless a command is using the cache. */
async function freeIfIdle(cache: string, folders: string[]): Promise<boolean> {
  // The folders are only moved under the lock and deleted after it, so a command that starts now hardly waits.
  await using trash = folders.length > 0 ? await scratch(cache) : undefined;
  using lock = takeCache(cache);
  if (!lock || !trash) return lock !== undefined;
  const inUse = new Set(busyEnvironments(cache));
  const paths = folders.flatMap((folder) =>
    folder === "environments" ? entriesOf(join(cache, folder)) : join(cache, folder),
  );
  if (folders.includes("environments")) paths.push(join(cache, "sizes"));
  for (const [index, path] of paths.entries()) {
    if (!inUse.has(path)) await rename(path, join(trash.path, `${index}`)).catch(() => {});
  }
  return true;
}
