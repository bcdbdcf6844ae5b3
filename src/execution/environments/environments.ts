import { existsSync, lstatSync } from "node:fs";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { hashBytes, hashData } from "../../common/hash.ts";
import { memoUnlessFailed } from "../../common/memo.ts";
import { listSome } from "../../common/words.ts";
import type { Blobs } from "../../domain/blobs.ts";
import { Recipe } from "../../domain/environment.ts";
import { Fault } from "../../domain/errors.ts";
import type { ReportActivity } from "../../domain/progress.ts";
import type { Repository } from "../../repository/repository.ts";
import { checkOut } from "../../repository/trees/checkout.ts";
import type { Complete } from "../../repository/trees/completer.ts";
import { TreeEditor } from "../../repository/trees/tree-editor.ts";
import { fillOnce, publish, removeLargeTree, removeTree, scratch } from "../../system/scratch.ts";
import type { Ecosystem, InstallPlan, InstallSite } from "../ecosystems/ecosystem.ts";
import { Installer, type InstallerOptions } from "../installs/installer.ts";
import { INSTALL_ENV_VARIABLE } from "../installs/user-settings.ts";
import { requireFreeSpace } from "../sandboxes/box-folders.ts";
import type { Sandbox } from "../sandboxes/sandbox.ts";
import { markUsed, trimEnvironments } from "./environment-cap.ts";
import { InstallAttempts } from "./install-attempts.ts";

/** Raise this when the same plan or recipe would install something else. */
const LAYOUT = 3;
/** Ends the name of each environment that this machine can use. */
const MACHINE = hashData([LAYOUT, process.platform, process.arch]).slice(0, 4);

/** A job that does the install itself reports its steps at once. */
const WAITING = "waiting for another job's install";

/** Which project of which commit. */
export type InstallOrigin = Pick<Recipe, "commit" | "base" | "root">;

/** What an install needs from the repository's testbed. */
export interface InstallResources {
  repository: Repository;
  blobs: Blobs;
  complete?: Complete | undefined;
  report?: ReportActivity;
  warm(
    ecosystem: Ecosystem,
    recipe: Recipe,
    folder: string,
    earlier: string | undefined,
    sandbox: Sandbox,
  ): Promise<void>;
}

/** Where installs run: the best sandbox that the machine has, whatever an agent runs in. */
export type InstallSandbox = Pick<InstallerOptions, "sandbox" | "mounts" | "hidden"> & {
  /** The project's own image, if that is the sandbox's system. A name may come to stand for another id. */
  projectImage?: { name: string; id: string } | undefined;
};

/**
 * The cache of installed dependencies. `plans/` records the recipe that each plan resolved to, and `environments/`
 * holds one folder for each recipe, which never changes. A failed install is remembered only by this command.
 */
export class Environments {
  private readonly attempts = new InstallAttempts();
  private readonly installed = new Map<string, Promise<string>>();
  /** For each project and toolchain, the environment that was opened last. */
  private readonly latest = new Map<string, string>();

  constructor(
    private readonly cache: string,
    private readonly mostBytes: number,
    private readonly confinement: InstallSandbox,
    private readonly signal: AbortSignal | undefined,
  ) {}

  /** Installs a commit by a plan, unless an equal plan was installed before. */
  async resolve(
    ecosystem: Ecosystem,
    plan: InstallPlan,
    { commit, base, root }: InstallOrigin,
    supplier: InstallResources,
  ): Promise<Recipe> {
    const origin = { commit, ...(plan.withBase && base && { base }), ...(root && { root }) };
    const { projectImage } = this.confinement;
    const system = projectImage ? [projectImage.name, projectImage.id] : process.platform;
    const key = hashData([LAYOUT, ecosystem.name, root ?? "", plan, system]).slice(0, 24);
    const place = join(this.cache, "plans", key);
    if (existsSync(place) && !(await isSoundRecord(place))) await removeTree(place);
    supplier.report?.(WAITING);
    const record = await this.attempts.run({ ecosystem, plan, root: root ?? "", commit }, existsSync(place), () =>
      fillOnce(place, (folder) =>
        this.withSite(ecosystem, origin, supplier, async (site) => {
          const { lock, omitted, ...resolution } = await ecosystem.resolve(plan, site);
          const recipe = { ecosystem: ecosystem.name, ...origin, toolchain: plan.toolchain, ...resolution };
          if (lock) await writeFile(join(folder, "lock"), lock);
          const whole: Recipe = {
            ...recipe,
            ...(omitted && { omitted }),
            ...(lock && { lock: hashBytes(lock) }),
            ...(projectImage && { image: projectImage.name }),
          };
          await writeFile(join(folder, "recipe.json"), JSON.stringify(whole));
          await this.finish(ecosystem, whole, site, supplier);
        }),
      ),
    );
    const recipe = Recipe.parse(JSON.parse(await readFile(join(record, "recipe.json"), "utf8")));
    if (recipe.lock) await supplier.blobs.put(await readFile(join(record, "lock")));
    // Whichever commit came first with this plan, the result must be the same.
    return { ...recipe, ...origin };
  }

  /** The folder of a recipe's environment, installed again if this machine lacks it. */
  async open(ecosystem: Ecosystem, recipe: Recipe, supplier: InstallResources): Promise<string> {
    const folder = this.folderOf(recipe);
    this.latest.set(projectKey(recipe, supplier), folder);
    await markUsed(folder);
    if (existsSync(folder)) return folder;
    supplier.report?.(WAITING);
    return memoUnlessFailed(this.installed, folder, async () => {
      const lock = recipe.lock && (await supplier.blobs.get(recipe.lock)).toString();
      await this.withSite(ecosystem, recipe, supplier, async (site) => {
        const { packages } = await ecosystem.replay(recipe, lock, site);
        const missing = recipe.packages.filter((name) => !packages.includes(name));
        if (missing.length > 0) {
          const message = `The install no longer gives the versions that the task was proved with: ${listSome(missing)}.`;
          throw new Fault("environment-changed", message, { log: site.installer.log });
        }
        await this.finish(ecosystem, recipe, site, supplier);
      });
      this.installed.delete(folder);
      return folder;
    });
  }

  private async finish(
    ecosystem: Ecosystem,
    recipe: Recipe,
    { target, installer }: InstallSite,
    supplier: InstallResources,
  ) {
    if (existsSync(this.folderOf(recipe))) return;
    if (!lstatSync(target, { throwIfNoEntry: false })?.isDirectory())
      throw installer.failure("it removed its own folder.");
    const earlier = this.latest.get(projectKey(recipe, supplier));
    await supplier.warm(
      ecosystem,
      recipe,
      target,
      earlier && existsSync(earlier) ? earlier : undefined,
      this.confinement.sandbox,
    );
    await markUsed(target);
    installer.release(target);
    await publish(target, this.folderOf(recipe));
    await trimEnvironments(this.cache, this.mostBytes);
  }

  private folderOf(recipe: Recipe): string {
    const { projectImage } = this.confinement;
    const system = projectImage ? hashData([MACHINE, projectImage.id]).slice(0, 8) : MACHINE;
    return join(this.cache, "environments", shortIdentity(recipe) + system);
  }

  private async withSite(
    ecosystem: Ecosystem,
    origin: InstallOrigin,
    supplier: InstallResources,
    install: (site: InstallSite) => Promise<void>,
  ) {
    const { repository, complete, report } = supplier;
    report?.(`getting the ${ecosystem.name} toolchain`);
    const { root = "" } = origin;
    if (root.split("/").includes(".."))
      throw new Fault("install-failed", `The recipe's folder, ${root}, is outside the repository.`, { retry: false });
    await using work = await scratch(join(this.cache, "environments"), removeLargeTree);
    await using editor = await TreeEditor.open(repository);
    await requireFreeSpace(work.path);
    const target = join(work.path, "env");
    const copy = async (commit: string, name: string) => {
      const checkout = join(work.path, name);
      const tree = await repository.tree(commit);
      await mkdir(checkout);
      await checkOut(editor, commit, checkout);
      await complete?.(checkout, tree, commit);
      return { checkout: join(checkout, root), tree: tree.within(root) };
    };
    const fill = async () => {
      await mkdir(target);
      const base = origin.base ? await copy(origin.base, "base") : undefined;
      return { ...(await copy(origin.commit, "checkout")), base };
    };
    const { base, ...main } = await fill();
    // An install can write to its package cache, so no other repository takes anything from there.
    const name = hashData(basename(repository.gitDir)).slice(0, 12);
    const installer = new Installer({
      ...this.confinement,
      folder: work.path,
      downloads: join(this.cache, "downloads", "packages", name),
      registries: ecosystem.registries,
      workTree: repository.workTree ? { path: repository.workTree, root } : undefined,
      checkouts: [join(work.path, "checkout"), ...(base ? [join(work.path, "base")] : [])],
      report,
      signal: this.signal,
    });
    for (const { checkout } of base ? [main, base] : [main]) await mkdir(checkout, { recursive: true });
    const renew = () => installer.startOver(fill);
    const withheld = await installer.withheldFrom(main.checkout);
    await install({ ...main, base, target, repository: name, installer, renew }).catch((error: unknown) => {
      if (!(error instanceof Fault) || error.code !== "install-failed" || withheld.length === 0) throw error;
      const hint = `The repository's registry settings name ${listSome(withheld)}, which an install gets only if ${INSTALL_ENV_VARIABLE} lists it.`;
      throw new Fault(error.code, `${error.message} ${hint}`, error);
    });
  }
}

/** Whether a plan's record holds a recipe, and the lock that it names. */
async function isSoundRecord(folder: string): Promise<boolean> {
  try {
    const { lock } = Recipe.parse(JSON.parse(await readFile(join(folder, "recipe.json"), "utf8")));
    return !lock || lock === hashBytes(await readFile(join(folder, "lock")));
  } catch {
    return false;
  }
}

function projectKey({ ecosystem, toolchain, root }: Recipe, { repository }: InstallResources): string {
  return JSON.stringify([repository.gitDir, ecosystem, toolchain, root]);
}

/** Equal for two recipes that install the same. */
export function identityOf({ commit: _commit, base: _base, ...recipe }: Recipe): string {
  return hashData(recipe);
}

function shortIdentity(recipe: Recipe): string {
  return identityOf(recipe).slice(0, 20);
}
