import { existsSync } from "node:fs";
import { mkdir, readFile, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Blobs } from "../core/blobs.ts";
import { Recipe } from "../core/environment.ts";
import { Fault } from "../core/errors.ts";
import { hashBytes, hashData } from "../core/hash.ts";
import { memo } from "../core/memo.ts";
import { fillOnce, publish, scratch } from "../core/scratch.ts";
import { some } from "../core/words.ts";
import type { Repository } from "../repository/repository.ts";
import { checkOut } from "../repository/trees/checkout.ts";
import { TreeEditor } from "../repository/trees/tree-editor.ts";
import { LOCAL_REGISTRY_FILES, registrySecrets } from "./credentials.ts";
import type { Ecosystem, InstallSite, Plan } from "./ecosystems/ecosystem.ts";
import { Installer } from "./installer.ts";
import { requireFreeSpace } from "./sandboxes/box-folders.ts";

/** Raised when the same plan or recipe would now install something else. */
const LAYOUT = 1;

/**
 * The cache of installed dependencies. `plans/` remembers the recipe that each plan came to, and `environments/`
 * holds one folder for each recipe, which never changes. A failed install is remembered only by this process.
 */
export class Environments {
  private readonly resolved = new Map<string, Promise<string>>();
  private readonly installed = new Map<string, Promise<string>>();

  constructor(
    private readonly cache: string,
    private readonly signal: AbortSignal | undefined,
  ) {}

  /** Installs `commit` by a plan, unless an equal plan was installed before. */
  async resolve(
    ecosystem: Ecosystem,
    plan: Plan,
    repository: Repository,
    commit: string,
    blobs: Blobs,
  ): Promise<Recipe> {
    const key = hashData([LAYOUT, ecosystem.name, plan, process.platform]).slice(0, 24);
    const record = await memo(this.resolved, key, () =>
      fillOnce(join(this.cache, "plans", key), (folder) =>
        this.withSite(repository, commit, async (site) => {
          const { lock, ...resolution } = await ecosystem.resolve(plan, site);
          const recipe = { ecosystem: ecosystem.name, commit, toolchain: plan.toolchain, ...resolution };
          if (lock) await writeFile(join(folder, "lock"), lock);
          const whole: Recipe = { ...recipe, ...(lock && { lock: hashBytes(lock) }) };
          await writeFile(join(folder, "recipe.json"), JSON.stringify(whole));
          await publish(site.target, this.folderOf(whole));
        }),
      ),
    );
    const recipe = Recipe.parse(JSON.parse(await readFile(join(record, "recipe.json"), "utf8")));
    if (recipe.lock) await blobs.put(await readFile(join(record, "lock")));
    // Whichever commit came first with this plan, the result must be the same.
    return { ...recipe, commit };
  }

  /** The folder of a recipe's environment, installed again if this machine lacks it. */
  open(ecosystem: Ecosystem, recipe: Recipe, repository: Repository, blobs: Blobs): Promise<string> {
    const folder = this.folderOf(recipe);
    return memo(this.installed, folder, async () => {
      if (existsSync(folder)) return folder;
      const lock = recipe.lock && (await blobs.get(recipe.lock)).toString();
      await this.withSite(repository, recipe.commit, async (site) => {
        const { packages } = await ecosystem.replay(recipe, lock, site);
        const lost = recipe.packages.filter((one) => !packages.includes(one));
        if (lost.length > 0) {
          const message = `The install no longer gives the versions that the task was proved with: ${some(lost)}.`;
          throw new Fault("environment-changed", message, { log: site.installer.log });
        }
        await publish(site.target, folder);
      });
      return folder;
    });
  }

  private folderOf({ commit: _commit, ...recipe }: Recipe): string {
    return join(this.cache, "environments", hashData([LAYOUT, recipe, process.platform, process.arch]).slice(0, 24));
  }

  private async withSite(repository: Repository, commit: string, install: (site: InstallSite) => Promise<void>) {
    await using work = await scratch(join(this.cache, "environments"));
    await using editor = await TreeEditor.open(repository);
    await requireFreeSpace(work.path);
    const [checkout, target] = [join(work.path, "checkout"), join(work.path, "env")];
    await Promise.all([mkdir(checkout), mkdir(target)]);
    await checkOut(editor, commit, checkout);
    const tree = await repository.tree(commit);
    // Linked and not copied, so that no credential is ever written into the cache.
    for (const name of LOCAL_REGISTRY_FILES) {
      const own = repository.workTree && join(repository.workTree, name);
      if (own && existsSync(own) && !tree.has(name)) await symlink(own, join(checkout, name));
    }
    const installer = new Installer(await registrySecrets(repository.workTree), this.signal);
    await install({ checkout, target, tree, installer });
  }
}
