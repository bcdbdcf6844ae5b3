import { rename } from "node:fs/promises";
import { join } from "node:path";
import { diskUse } from "../core/disk-use.ts";
import { sum } from "../core/metric.ts";
import { named } from "../core/named.ts";
import { scratch } from "../core/scratch.ts";
import { busyEnvironments, trimEnvironments } from "../execution/environment-cap.ts";
import type { Bench } from "./bench.ts";

/** The usual ones can be made again at no cost but time. */
const PARTS = [
  { name: "environments", folders: ["environments"], isUsual: true, holds: "installed dependencies" },
  {
    name: "workspaces",
    folders: ["workspaces"],
    isUsual: true,
    holds: "checkouts in use, or left by a killed command",
  },
  { name: "downloads", folders: ["downloads"], isUsual: true, holds: "packages and public sets" },
  { name: "index", folders: ["code"], isUsual: true, holds: "the code index" },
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
  /** In bytes: what each takes now, what was freed or would be, and what stays since a command may be using it. */
  parts: { name: string; holds: string; bytes: number; freed: number; inUse: number }[];
  store: { folder: string; bytes: number };
}

/** Frees parts of the cache. Results are never touched, nor are environments and workspaces that a command is using. */
export async function clean({ cache, storeFolder }: Bench, options: CleanOptions): Promise<Cleaned> {
  const asked = (options.parts ?? []).map((name) => named(PARTS, name, "part").name);
  // An environment runs on the tools that it was made with.
  if (asked.includes("toolchains")) asked.push("environments");
  const parts: Cleaned["parts"] = [];
  for (const { name, folders, isUsual, holds } of PARTS) {
    const measure = () => sum(folders.map((folder) => diskUse(join(cache, folder))));
    const before = measure();
    const isChosen = before > 0 && (options.all || (asked.length > 0 ? asked.includes(name) : isUsual));
    if (isChosen && !options.dryRun) for (const folder of folders) await free(cache, folder);
    const bytes = isChosen && !options.dryRun ? measure() : before;
    const inUse = isChosen && name === "environments" ? sum(busyEnvironments(cache).map((one) => diskUse(one))) : 0;
    parts.push({
      name,
      holds,
      bytes,
      freed: Math.max(0, before - (isChosen && options.dryRun ? inUse : bytes)),
      inUse,
    });
  }
  return { cache, parts, store: { folder: storeFolder, bytes: diskUse(storeFolder) } };
}

async function free(cache: string, folder: string): Promise<void> {
  const isShared = folder === "environments" || folder === "workspaces";
  // Making a scratch folder removes those that dead processes left beside it.
  await using bin = await scratch(isShared ? join(cache, folder) : cache);
  if (folder === "environments") await trimEnvironments(cache, 0);
  if (!isShared) await rename(join(cache, folder), join(bin.path, folder)).catch(() => {});
}
