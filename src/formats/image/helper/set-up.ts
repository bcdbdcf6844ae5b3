import { mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { Fault } from "../../../core/errors.ts";
import { named } from "../../../core/named.ts";
import { scratch } from "../../../core/scratch.ts";
import { shellWord } from "../../../core/words.ts";
import type { Attachment, Ecosystem } from "../../../execution/ecosystems/ecosystem.ts";
import { Installer } from "../../../execution/installer.ts";
import { type Box, FOLDERS, type Folder } from "../../../execution/sandboxes/sandbox.ts";
import { supervise } from "../../../execution/sandboxes/supervise.ts";
import { Workspace } from "../../../execution/workspace.ts";
import { git } from "../../../repository/git.ts";
import { Repository } from "../../../repository/repository.ts";
import { checkOut } from "../../../repository/trees/checkout.ts";
import { createGitDir } from "../../../repository/trees/git-dir.ts";
import { TreeEditor } from "../../../repository/trees/tree-editor.ts";
import { Setup, START } from "../layout.ts";

/** The container has limits of its own. */
export const LIMITS = { seconds: 3600, memoryMb: Number.MAX_SAFE_INTEGER, outputMb: 256 };

/** What a later command in the image needs to know of its environment. */
export type Installed = Pick<Attachment, "path" | "variables"> & { build: string | null };

/** A box whose folders stay: the checkout is the image's, and the rest is under `root`. */
export function lastingBox(root: string, checkout: string): Box {
  const path = (folder: Folder) => (folder === "repo" ? checkout : join(root, "work", folder));
  return {
    host: path,
    inside: path,
    exec: (command) => supervise(command, checkout),
    async [Symbol.asyncDispose]() {},
  };
}

/** Makes the checkout and the environment of an image from what `root` holds, as a workspace of ours is made. */
export async function setUp(root: string, checkout: string, ecosystems: Ecosystem[]): Promise<void> {
  const { environment, tree, before, manifests, lock } = Setup.parse(
    JSON.parse(await readFile(join(root, "setup.json"), "utf8")),
  );
  await using work = await scratch(root);
  const repository = new Repository(join(work.path, "objects.git"));
  await createGitDir(repository.gitDir, { bare: true, format: tree.length === 64 ? "sha256" : "sha1" });
  await git(["index-pack", "--stdin"], { ...repository.options, input: await readFile(join(root, "trees.pack")) });
  await using editor = await TreeEditor.open(repository);
  const box = lastingBox(root, checkout);
  for (const folder of FOLDERS) await mkdir(box.inside(folder), { recursive: true });

  const installed = environment && {
    environment,
    ecosystem: named(ecosystems, environment.recipe.ecosystem, "ecosystem"),
    folder: box.inside("env"),
  };
  if (installed) {
    const site = {
      checkout: join(work.path, "checkout"),
      target: installed.folder,
      installer: new Installer([], undefined),
    };
    await checkOut(editor, manifests, site.checkout);
    await installed.ecosystem.replay(installed.environment.recipe, lock, {
      ...site,
      tree: await editor.read(manifests),
    });
  }
  const workspace = await Workspace.open({
    ...{ editor, treeish: tree, before, installed: installed ?? undefined, mounts: [], signal: undefined },
    ...{ sandbox: { isolation: "process", open: async () => box }, limits: LIMITS, setupSeconds: LIMITS.seconds },
  });
  if (workspace.buildFailure && !environment?.build)
    throw new Fault("build-failed", workspace.buildFailure, { log: workspace.setupLog });
  await git(["tag", START], { cwd: checkout });

  const { path } = workspace.attachment;
  const variables = { ...workspace.attachment.variables, ...environment?.variables };
  const saved: Installed = { path, variables, build: environment?.build ?? null };
  await writeFile(join(root, "installed.json"), JSON.stringify(saved));
  const lines = Object.entries(variables).map(([name, value]) => `export ${name}=${shellWord(value)}\n`);
  await writeFile(join(root, "variables.sh"), [
    ...lines,
    ...path.toReversed().map((one) => `export PATH=${shellWord(one)}:"$PATH"\n`),
  ]);
  await Promise.all(["trees.pack", "setup.json"].map((name) => rm(join(root, name))));
}
