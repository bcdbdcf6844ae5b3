import { createHash } from "node:crypto";
import { createReadStream, lstatSync, readFileSync, readlinkSync, realpathSync, type Stats, statSync } from "node:fs";
import { mkdir, readFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { hashBytes, hashData } from "../../common/hash.ts";
import { memo } from "../../common/memo.ts";
import { isWithin } from "../../execution/sandboxes/host-view.ts";
import { entriesOf } from "../../system/host-paths.ts";
import { writeAtomically } from "../../system/scratch.ts";

export const SMALL_FILE = 2 ** 20;
export const NO_CONTENT = /^(\.git|\.repotrial|__pycache__)$/;
export const PACKAGES = /^(node_modules|site-packages)$/;

/** What installers and tools note down for themselves. It differs between two installs of the same packages. */
const BOOKKEEPING = [
  /\.dist-info\/(RECORD|INSTALLER|REQUESTED|direct_url\.json|uv_\w+\.json)$/,
  /\/node_modules\/\.(cache|vite|package-lock\.json|modules\.yaml|yarn-integrity|yarn-state\.yml|pnpm-workspace-state.*)$/,
  /\/(\.DS_Store|\.(pytest|mypy|ruff)_cache|pyvenv\.cfg|bin\/(de)?activate[^/]*)$/i,
];
/** A file that changed this recently could change again without getting another time. */
const SETTLED_MS = 2000;

export interface Content {
  hash: string;
  /** When anything in it last changed, in milliseconds since 1970. */
  changedAt: number;
  /** The same for only its folders of installed packages. */
  packagesChangedAt: number;
}

type Entry = { path: string; stats: Stats } & ({ link: string } | { entries: Entry[] } | { isFile: boolean });

/** Hashes files and folders by their content. A large one is read again only if the size or a time of a file differs. */
export class ContentHashes {
  private readonly known = new Map<string, Promise<Content>>();

  /** `hidden` are folders that an agent sees empty. */
  constructor(
    private readonly folder: string,
    private readonly hidden: string[],
    private readonly signal: AbortSignal | undefined,
  ) {}

  of(path: string): Promise<Content> {
    return memo(this.known, path, () => this.read(path));
  }

  private async read(path: string): Promise<Content> {
    const listing = new Listing(realpathSync(path), this.hidden);
    const { root, changedAt, packagesChangedAt } = listing;
    if (listing.bytes <= SMALL_FILE) return { hash: await this.hashOf(root), changedAt, packagesChangedAt };

    const file = join(this.folder, hashBytes(root.path));
    const stamp = listing.stamp.digest("hex");
    const [savedStamp, savedHash] = (await readFile(file, "utf8").catch(() => "")).split(" ");
    if (savedStamp === stamp && savedHash) return { hash: savedHash, changedAt, packagesChangedAt };
    const isSettled = Date.now() - changedAt > SETTLED_MS;
    const hash = await this.hashOf(root);
    if (isSettled) {
      await mkdir(this.folder, { recursive: true });
      await writeAtomically(file, `${stamp} ${hash}`);
    }
    return { hash, changedAt, packagesChangedAt };
  }

  private async hashOf(entry: Entry): Promise<string> {
    this.signal?.throwIfAborted();
    if ("link" in entry) return entry.link;
    if ("isFile" in entry) return entry.isFile ? hashFile(entry.path, entry.stats.size).catch(() => "unreadable") : "";
    const parts: string[] = [];
    for (const inner of entry.entries) parts.push(basename(inner.path), await this.hashOf(inner));
    return hashData(parts);
  }
}

async function hashFile(path: string, size: number): Promise<string> {
  if (size <= SMALL_FILE) return hashBytes(readFileSync(path));
  const hash = createHash("sha256");
  for await (const chunk of createReadStream(path, { highWaterMark: SMALL_FILE })) hash.update(chunk);
  return hash.digest("hex");
}

/** The entries under a path with their sizes and times. It opens no file. */
class Listing {
  readonly root: Entry;
  readonly stamp = createHash("sha256");
  bytes = 0;
  changedAt = 0;
  packagesChangedAt = 0;
  private readonly walked: string[];

  constructor(
    path: string,
    private readonly hidden: string[],
  ) {
    this.walked = [path];
    this.root = this.entry(path, statSync(path), false);
  }

  private entry(path: string, stats: Stats, isInPackages: boolean): Entry {
    if (stats.isDirectory()) return this.folder(path, stats, isInPackages || PACKAGES.test(basename(path)));
    this.stamp.update(`${path}\0${stats.size} ${stats.mtimeMs} ${stats.ctimeMs} ${stats.ino}\0`);
    // A package manager that links the same file into another install changes its status time.
    this.noteChange(stats.nlink > 1 ? stats.mtimeMs : stats.ctimeMs, isInPackages);
    this.bytes += stats.size;
    if (!stats.isSymbolicLink()) return { path, stats, isFile: stats.isFile() };
    const linked = this.linkedPackage(path);
    return linked
      ? { ...this.folder(linked, statSync(linked), true), path }
      : { path, stats, link: readlinkSync(path) };
  }

  private folder(path: string, stats: Stats, isInPackages: boolean): Entry {
    this.stamp.update(`${path}/\0`);
    const entries: Entry[] = [];
    let ignoredChangedAt = 0;
    for (const inner of entriesOf(path)) {
      const innerStats = statsOf(inner);
      if (!innerStats) continue;
      if (this.isContent(inner)) entries.push(this.entry(inner, innerStats, isInPackages));
      else ignoredChangedAt = Math.max(ignoredChangedAt, innerStats.ctimeMs);
    }
    // A folder's own time shows that something was removed, unless a new cache in it explains that time.
    if (stats.ctimeMs > ignoredChangedAt) this.noteChange(stats.ctimeMs, isInPackages);
    return { path, stats, entries };
  }

  private isContent(path: string): boolean {
    if (NO_CONTENT.test(basename(path)) || this.hidden.includes(path)) return false;
    return !BOOKKEEPING.some((pattern) => pattern.test(path));
  }

  /** The folder elsewhere that `npm link` or a workspace has put among the packages, unless it was walked already. */
  private linkedPackage(link: string): string | undefined {
    if (!/\/node_modules(\/@[^/]+)?$/.test(dirname(link))) return undefined;
    if (!statSync(link, { throwIfNoEntry: false })?.isDirectory()) return undefined;
    const target = realpathSync(link);
    if (this.hidden.includes(target) || this.walked.some((folder) => isWithin(target, folder))) return undefined;
    this.walked.push(target);
    return target;
  }

  private noteChange(time: number, isInPackages: boolean): void {
    this.changedAt = Math.max(this.changedAt, time);
    if (isInPackages) this.packagesChangedAt = Math.max(this.packagesChangedAt, time);
  }
}

function statsOf(path: string): Stats | undefined {
  try {
    return lstatSync(path);
  } catch {
    return undefined;
  }
}
