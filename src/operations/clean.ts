import { rename } from "node:fs/promises";
import { join } from "node:path";
import { takeCache } from "../context/cache-lock.ts";
import type { Context } from "../context/context.ts";
import { sum } from "../domain/metric.ts";
import { named } from "../domain/named.ts";
import { EngineStorage } from "../execution/containers/storage.ts";
import { busyEnvironments } from "../execution/environments/environment-cap.ts";
import { findEngine } from "../execution/sandboxes/choose-sandbox.ts";
import { ENGINES } from "../execution/sandboxes/containers/engine.ts";
import { diskUse } from "../system/disk-use.ts";
import { entriesOf } from "../system/host-paths.ts";
import { scratch } from "../system/scratch.ts";

interface Part {
  name: string;
  holds: string;
  isDefault?: boolean;
  folders: string[];
  /** For a part that a container engine keeps. */
  inEngine?: { bytes(storage: EngineStorage): Promise<number>; free(storage: EngineStorage): Promise<void> };
}

/** The default parts can be made again at no cost but time. */
const PARTS: Part[] = [
  { name: "environments", folders: ["environments", "notes"], isDefault: true, holds: "installed dependencies" },
  {
    name: "workspaces",
    folders: ["workspaces"],
    isDefault: true,
    holds: "checkouts in use, or left by a killed command",
  },
  { name: "downloads", folders: ["downloads"], isDefault: true, holds: "packages and public sets" },
  { name: "index", folders: ["code", "agent-hashes"], isDefault: true, holds: "the code index" },
  {
    name: "volume",
    folders: [],
    isDefault: true,
    holds: "what jobs installed in a container engine",
    inEngine: { bytes: (storage) => storage.volumeBytes(), free: (storage) => storage.removeVolume() },
  },
  {
    name: "images",
    folders: [],
    holds: "the images that were built for those jobs",
    inEngine: { bytes: (storage) => storage.imageBytes(), free: (storage) => storage.removeImages() },
  },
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
  // The volume is measured with an image.
  if (asked.includes("images")) asked.push("volume");
  const storages = await storagesOf(cache);
  const measure = async ({ folders, inEngine }: Part) =>
    sum(
      inEngine
        ? await Promise.all(storages.map(inEngine.bytes))
        : folders.map((folder) => diskUse(join(cache, folder))),
    );
  const shown = PARTS.filter(({ inEngine }) => !inEngine || storages.length > 0);
  const sized = await Promise.all(shown.map(async (part) => ({ ...part, before: await measure(part) })));
  const isAsked = ({ name, isDefault }: Part) => (asked.length > 0 ? asked.includes(name) : isDefault);
  const chosen = sized.filter((part) => part.before > 0 && (options.all || isAsked(part)));
  const isBusy = chosen.length > 0 && !(await freeIfIdle(cache, options.dryRun ? [] : chosen, storages));

  const parts = sized.map(async (part) => {
    const { name, holds, before } = part;
    if (!chosen.includes(part)) return { name, holds, bytes: before, freed: 0, inUse: 0 };
    if (isBusy) return { name, holds, bytes: before, freed: 0, inUse: before };
    const bytes = options.dryRun ? before : await measure(part);
    const inUse = name === "environments" ? sum(busyEnvironments(cache).map((folder) => diskUse(folder))) : 0;
    return { name, holds, bytes, freed: Math.max(0, before - (options.dryRun ? inUse : bytes)), inUse };
  });
  return {
    cache,
    parts: await Promise.all(parts),
    isBusy,
    store: { folder: storeFolder, bytes: diskUse(storeFolder) },
  };
}

/** What this cache keeps in each engine that answers. Docker's client may lead to the same Podman, which counts once. */
async function storagesOf(cache: string): Promise<EngineStorage[]> {
  const storages = new Map<string, EngineStorage>();
  for (const engine of await Promise.all(ENGINES.map(findEngine))) {
    const storage = typeof engine === "string" ? undefined : new EngineStorage(engine, cache);
    const content = await storage?.identity();
    if (storage && content) storages.set(content, storage);
  }
  return [...storages.values()];
}

/** Deletes the parts and returns true, unless a command is using the cache. */
async function freeIfIdle(cache: string, parts: Part[], storages: EngineStorage[]): Promise<boolean> {
  const folders = parts.flatMap((part) => part.folders);
  // The folders are only moved under the lock and deleted after it, so a command that starts now hardly waits.
  await using trash = folders.length > 0 ? await scratch(cache) : undefined;
  using lock = takeCache(cache);
  if (!lock) return false;
  for (const { inEngine } of parts) for (const storage of storages) await inEngine?.free(storage);
  if (!trash) return true;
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
