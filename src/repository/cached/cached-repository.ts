import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { basename, join } from "node:path";
import { z } from "zod";
import { parseJson } from "../../common/json.ts";
import { codeOf, Fault, UserError } from "../../domain/errors.ts";
import { entriesOf, isFolder } from "../../system/host-paths.ts";
import { KeyLocks } from "../../system/key-locks.ts";
import { removeTree, scratch, writeAtomically } from "../../system/scratch.ts";
import { git, tryGit } from "../git.ts";
import { addGuard, corruptionIn, type Guard } from "../git-guards.ts";
import { Repository } from "../repository.ts";
import { commitsIn, objectsIn } from "./commit-graph.ts";
import { indexOf, isIntact, isLoose, type ObjectFormat, objectFiles, packOf } from "./object-files.ts";
import { DAMAGED_FOLDER, rebuild, restoreRefs } from "./rebuild.ts";
import { readRefs, textOf } from "./refs.ts";

/** The branch that `HEAD` names. */
export const DEFAULT_BRANCH = "repotrial/default";

const HEAD = `ref: refs/heads/${DEFAULT_BRANCH}\n`;
const MANIFEST_FILE = "manifest.json";

/** We need none of these, and one that is stale or damaged stops git. */
const STRAY_FILES = ["HEAD.lock", "config.lock", "packed-refs.lock", "shallow", "shallow.lock", "objects/info"];
const STRAY_IN_PACKS = /\.(rev|bitmap)$|^multi-pack-index/;

/** What the repository held when it was last found sound. It tells a file that is gone from one that never was. */
const Manifest = z.object({
  files: z.record(z.string(), z.string()),
  config: z.string(),
  /** What each ref pointed to. */
  tips: z.array(z.string()),
  /** Changes with each repair. */
  repair: z.string(),
});
type Manifest = z.infer<typeof Manifest>;

export interface CachedOptions {
  format: ObjectFormat;
  /**
   * Fills an empty repository from the origin, with `tips` if it has them. Returns whether the origin was reached.
   * No lock is held meanwhile, so it may ask a process that shares the cache.
   */
  refill?(staging: Repository, tips: string[]): Promise<boolean>;
  /** Tells apart the users of one folder in one process that refill it in different ways. */
  role?: string | undefined;
  workTree?: string | undefined;
}

/**
 * A bare repository in the cache that repairs itself. Its files are compared with the manifest before each git
 * command, which is quick, and are checked byte by byte when git finds one corrupt.
 */
export class CachedRepository implements Guard {
  readonly repository: Repository;
  private readonly unguarded: Repository;
  private readonly locks: KeyLocks;
  private manifest: Manifest | undefined;
  private checks: Promise<unknown> = Promise.resolve();

  private constructor(
    private readonly folder: string,
    private readonly options: CachedOptions,
  ) {
    const variables = addGuard(`${options.role ?? "own"} ${folder}`, this);
    this.repository = new Repository(folder, options.workTree, variables);
    this.unguarded = new Repository(folder);
    this.locks = new KeyLocks(join(folder, "repairs"));
  }

  /** Makes the repository if there is none. */
  static async open(folder: string, options: CachedOptions): Promise<CachedRepository> {
    const cached = new CachedRepository(folder, options);
    await cached.checkRefs();
    return cached;
  }

  check(stderr = ""): Promise<string> {
    const isCorrupt = corruptionIn(stderr) !== undefined;
    return this.enqueue(async () => {
      if (isCorrupt || !this.matches(this.manifest)) await this.repair(isCorrupt);
    });
  }

  /** Like `check`, and also reads every ref, which takes too long to do before each command. */
  async checkRefs(): Promise<void> {
    await this.enqueue(async () => {
      const manifest = this.readManifest();
      const { targets, isBroken } = readRefs(this.folder);
      const hasSameRefs = !isBroken && `${[...targets.values()].sort()}` === `${manifest?.tips}`;
      if (hasSameRefs && this.matches(manifest)) this.manifest = manifest;
      else await this.repair(false);
    });
  }

  /** Tries again to recover what an earlier repair could not, because the origin was unreachable. */
  async recover(): Promise<void> {
    if (existsSync(join(this.folder, DAMAGED_FOLDER))) await this.enqueue(() => this.rebuild(true));
  }

  /** Runs a fetch that moves refs. No other runs meanwhile, so the lock files of refs are those of a killed one. */
  async updateRefs<Result>(fetch: () => Promise<Result>): Promise<Result> {
    using _lock = await this.locks.acquire("refs");
    for (const file of readRefs(this.folder).locks) await removeTree(file);
    return await fetch();
  }

  private enqueue(work: () => Promise<void>): Promise<string> {
    const done = this.checks.then(work);
    this.checks = done.catch(() => {});
    return done.then(() => this.manifest?.repair ?? "");
  }

  private matches(manifest: Manifest | undefined): boolean {
    const { folder } = this;
    return (
      manifest !== undefined &&
      textOf(join(folder, "HEAD")) === HEAD &&
      textOf(join(folder, "config")) === manifest.config &&
      existsSync(join(folder, "refs")) &&
      existsSync(join(folder, "objects/pack")) &&
      !STRAY_FILES.some((name) => existsSync(join(folder, name))) &&
      JSON.stringify(objectFiles(join(folder, "objects"))) === JSON.stringify(manifest.files)
    );
  }

  private async repair(isThorough: boolean): Promise<void> {
    const isSound = await this.repairInPlace(isThorough).catch((error: unknown) => {
      // Git cannot read a pack that was trusted for its stamp.
      if (codeOf(error) === "git-failed") return false;
      throw error;
    });
    if (!isSound) await this.rebuild(false);
  }

  /** Makes the repairs that need no origin, and updates the manifest. Returns false if objects are lost. */
  private async repairInPlace(isThorough: boolean): Promise<boolean> {
    using _lock = await this.lock();
    const known = this.readManifest();
    const hasRepairedLayout = await this.repairLayout();
    // Refs are read first: a fetch writes its pack before its refs.
    const refs = readRefs(this.folder);
    const packs = await this.repairPacks(isThorough ? {} : (known?.files ?? {}));
    if (packs.hasLost || hasVanished(known, packs.files)) return false;

    const tips = [...refs.targets.values()];
    const hasDanglingRefs = tips.length > 0 && (await this.unguarded.missingCommits(tips)).length > 0;
    const hasLostRefs = refs.isBroken || hasDanglingRefs || tips.length < (known?.tips.length ?? 1);
    if (!known && (hasDanglingRefs || !(await this.isConnected(packs.files)))) return false;
    if (hasLostRefs)
      await restoreRefs(this.folder, refs, await commitsIn(this.unguarded, await objectsIn(this.unguarded)));

    const isRepaired = hasRepairedLayout || packs.hasRepaired || hasLostRefs;
    await this.writeManifest(packs.files, isRepaired || !known ? randomUUID() : known.repair);
    return true;
  }

  /** With `isRetry` it runs although the repository is sound. */
  private async rebuild(isRetry: boolean): Promise<void> {
    const { folder, options } = this;
    const before = this.readManifest();
    await using work = await scratch(folder);
    await initialise(work.path, options.format);
    const staging = new Repository(work.path);
    const tips = [...new Set([...(before?.tips ?? []), ...readRefs(folder).targets.values()])];
    const hasReachedOrigin = await this.refill(staging, tips);
    if (isRetry && !hasReachedOrigin) return;

    using _lock = await this.lock();
    const known = this.readManifest();
    if (known?.repair !== before?.repair && this.matches(known)) {
      // Another command has repaired it meanwhile.
      this.manifest = known;
      return;
    }
    const objects = join(folder, "objects");
    const hasVanishedFiles = hasVanished(known, objectFiles(objects));
    await rebuild({ gitDir: folder, format: options.format, staging, hasReachedOrigin, hasVanishedFiles });
    await this.writeManifest(objectFiles(objects), randomUUID());
  }

  /** What the cache holds can be salvaged whatever is wrong with the origin. */
  private async refill(staging: Repository, tips: string[]): Promise<boolean> {
    try {
      return (await this.options.refill?.(staging, tips)) ?? false;
    } catch (error) {
      if (error instanceof UserError || (error instanceof Fault && !error.fatal)) return false;
      throw error;
    }
  }

  private async lock(): Promise<Disposable> {
    if (!isFolder(this.folder) && existsSync(this.folder)) await removeTree(this.folder);
    return this.locks.acquire("repair");
  }

  /** Restores the files and folders that make it a repository. Returns whether any was wrong. */
  private async repairLayout(): Promise<boolean> {
    const { folder } = this;
    const strays = [
      ...STRAY_FILES.map((name) => join(folder, name)).filter((path) => existsSync(path)),
      ...entriesOf(join(folder, "objects/pack")).filter((path) => STRAY_IN_PACKS.test(basename(path))),
    ];
    for (const path of strays) await removeTree(path);
    const lacking = ["refs", "objects", "objects/pack"].filter((name) => !isFolder(join(folder, name)));
    for (const name of lacking) {
      await removeTree(join(folder, name));
      await mkdir(join(folder, name), { recursive: true });
    }
    const hasHead = textOf(join(folder, "HEAD")) === HEAD;
    if (!hasHead) await replaceFile(join(folder, "HEAD"), HEAD);
    const { stdout } = await tryGit(
      ["rev-parse", "--show-object-format", "--is-bare-repository"],
      this.unguarded.options,
    );
    const hasConfig = `${stdout}` === `${this.options.format}\ntrue\n` && textOf(join(folder, "config")) !== "";
    if (!hasConfig) {
      await using template = await scratch(folder);
      await initialise(template.path, this.options.format);
      await replaceFile(join(folder, "config"), textOf(join(template.path, "config")));
    }
    return strays.length > 0 || lacking.length > 0 || !hasHead || !hasConfig;
  }

  /** Checks the object files whose stamps are not `trusted`, and indexes anew each intact pack that needs it. */
  private async repairPacks(trusted: Manifest["files"]) {
    const objects = join(this.folder, "objects");
    const files = objectFiles(objects);
    const isSound = async (path: string) =>
      path in files && (files[path] === trusted[path] || (await isIntact(objects, path, this.options.format)));
    let hasLost = false;
    let hasRepaired = false;
    for (const path of Object.keys(files)) {
      if (path.endsWith(".idx")) hasLost ||= !(packOf(path) in files);
      else if (!(await isSound(path))) hasLost = true;
      else if (!isLoose(path) && !(await isSound(indexOf(path)))) {
        if (indexOf(path) in files) await removeTree(join(objects, indexOf(path)));
        const { ok } = await tryGit(["index-pack", join(objects, path)], this.unguarded.options);
        hasLost ||= !ok;
        hasRepaired = true;
      }
    }
    return { files: hasRepaired ? objectFiles(objects) : files, hasLost, hasRepaired };
  }

  /** Without a manifest, only a walk tells whether a file is gone. Every pack holds commits, but a loose file need not. */
  private async isConnected(files: Manifest["files"]): Promise<boolean> {
    if (Object.keys(files).length === 0) return true;
    const commits = [...(await objectsIn(this.unguarded))].flatMap(([id, type]) =>
      type === "commit" ? `${id}\n` : [],
    );
    const args = ["rev-list", "--quiet", "--stdin", ...(Object.keys(files).some(isLoose) ? ["--objects"] : [])];
    return (await tryGit(args, { ...this.unguarded.options, input: commits.join("") })).ok;
  }

  /** If the folder was emptied while the command ran, the manifest that it had read still tells what is gone. */
  private readManifest(): Manifest | undefined {
    return Manifest.safeParse(parseJson(textOf(join(this.folder, MANIFEST_FILE)))).data ?? this.manifest;
  }

  private async writeManifest(files: Manifest["files"], repair: string): Promise<void> {
    const tips = [...readRefs(this.folder).targets.values()].sort();
    this.manifest = { files, config: textOf(join(this.folder, "config")), tips, repair };
    await replaceFile(join(this.folder, MANIFEST_FILE), JSON.stringify(this.manifest));
  }
}

async function initialise(cwd: string, format: ObjectFormat): Promise<void> {
  await git(["init", "--quiet", "--bare", "--template=", `--object-format=${format}`], { cwd });
}

/** An index that is gone can be made again, so it does not count. */
function hasVanished(known: Manifest | undefined, files: Manifest["files"]): boolean {
  return Object.keys(known?.files ?? {}).some((path) => !path.endsWith(".idx") && !(path in files));
}

async function replaceFile(file: string, content: string): Promise<void> {
  if (isFolder(file)) await removeTree(file);
  await writeAtomically(file, content);
}
