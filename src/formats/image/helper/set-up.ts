import { mkdir, readFile, rm, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { shellWord } from "../../../common/shell-word.ts";
import { Fault } from "../../../domain/errors.ts";
import { named } from "../../../domain/named.ts";
import type { Attachment, Ecosystem } from "../../../execution/ecosystems/ecosystem.ts";
import { Installer } from "../../../execution/installs/installer.ts";
import { processSandbox } from "../../../execution/sandboxes/process-sandbox.ts";
import { type Box, FOLDERS, type Folder } from "../../../execution/sandboxes/sandbox.ts";
import { supervise } from "../../../execution/sandboxes/supervise.ts";
import { Workspace } from "../../../execution/workspace/workspace.ts";
import { git } from "../../../repository/git.ts";
import { Repository } from "../../../repository/repository.ts";
import { checkOut } from "../../../repository/trees/checkout.ts";
import { createGitDir } from "../../../repository/trees/git-dir.ts";
import { TreeEditor } from "../../../repository/trees/tree-editor.ts";
import { scratch } from "../../../system/scratch.ts";
import { ImageSetup, START } from "../layout.ts";

/** The container has limits of its own. */
export const LIMITS = { seconds: 3600, memoryMb: Number.MAX_SAFE_INTEGER, outputMb: 256 };

/** What a later command in the image needs to know of its environment. */
export type ImageInstall = Pick<Attachment, "path" | "variables"> & {
  ecosystem: string;
  folder: string;
  build: string | null;
  /** The files that setting up left in the checkout. */
  made: string[];
};

/** Ignored files are listed too. */
export async function untrackedIn(checkout: string): Promise<string[]> {
  return `${await git(["ls-files", "-z", "--others"], { cwd: checkout })}`.split("\0").filter(Boolean);
}

/** A box whose folders outlast it. The checkout is the image's, and the rest is under `root`. */
export function persistentBox(root: string, checkout: string): Box {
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
  const { environment, tree, before, manifests, lock } = ImageSetup.parse(
    JSON.parse(await readFile(join(root, "setup.json"), "utf8")),
  );
  await using work = await scratch(root);
  const repository = new Repository(join(work.path, "objects.git"));
  await createGitDir(repository.gitDir, { bare: true, format: tree.length === 64 ? "sha256" : "sha1" });
  await git(["index-pack", "--stdin"], { ...repository.options, input: await readFile(join(root, "trees.pack")) });
  await using editor = await TreeEditor.open(repository);
  const box = persistentBox(root, checkout);
  for (const folder of FOLDERS) await mkdir(box.inside(folder), { recursive: true });

  // Links in an environment lead to the checkout beside it.
  await symlink(checkout, join(box.inside("env"), "../repo"));

  const { root: folder = "", ecosystem: name = "" } = environment?.recipe ?? {};
  const installed = environment
    ? [{ ...environment, ecosystem: named(ecosystems, name, "ecosystem"), folder: box.inside("env") }]
    : [];
  for (const { ecosystem, recipe, folder: target } of installed) {
    await checkOut(editor, manifests, join(work.path, "checkout"));
    await ecosystem.replay(recipe, lock, {
      checkout: join(work.path, "checkout", folder),
      tree: (await editor.read(manifests)).within(folder),
      target,
      repository: "image",
      // The image is the sandbox.
      installer: new Installer({
        sandbox: processSandbox,
        folder: work.path,
        downloads: join(work.path, "downloads"),
        registries: ecosystem.registries,
      }),
    });
  }
  const workspace = await Workspace.open({
    editor,
    treeish: tree,
    before,
    installed,
    environment,
    mounts: [],
    signal: undefined,
    sandbox: { isolation: "process", open: async () => box },
    limits: LIMITS,
    setupSeconds: LIMITS.seconds,
  });
  if (workspace.buildFailure && !environment?.build)
    throw new Fault("build-failed", workspace.buildFailure, { log: workspace.setupLog });
  await git(["tag", START], { cwd: checkout });

  const { path, variables } = workspace.attachment;
  const made = await untrackedIn(checkout);
  const saved: ImageInstall = { path, variables, ecosystem: name, folder, build: environment?.build ?? null, made };
  await writeFile(join(root, "installed.json"), JSON.stringify(saved));
  const variableLines = Object.entries(variables).map(([name, value]) => `export ${name}=${shellWord(value)}\n`);
  const pathLines = path.toReversed().map((folder) => `export PATH=${shellWord(folder)}:"$PATH"\n`);
  await writeFile(join(root, "variables.sh"), [...variableLines, ...pathLines]);
  await Promise.all(["trees.pack", "setup.json"].map((name) => rm(join(root, name))));
}
