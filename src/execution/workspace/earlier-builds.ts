import { lstatSync, lutimesSync } from "node:fs";
import { mkdir, rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { inFolder } from "../../common/folders.ts";
import type { Tree } from "../../repository/trees/tree.ts";
import { isOwnFolder } from "../sandboxes/box-folders.ts";
import { type Box, environmentFolder } from "../sandboxes/sandbox.ts";

/** A checkout with its projects, each with the folders that its compiler fills. */
export interface BuiltWorkspace {
  box: Box;
  tree: Tree;
  projects: {
    root: string;
    folder?: string;
    ecosystem?: { extensions: RegExp };
    attachment: { compiled?: string[] };
  }[];
}

/**
 * Hands compiler output from one workspace to the next of the same name, so that a tree is compiled once however often
 * its tests run. The output of a validation or an audit holds the real fix, so no attempt gets it, and a grade gets only
 * its own.
 */
export class EarlierBuilds implements AsyncDisposable {
  private readonly kept = new Map<string, BuiltWorkspace & AsyncDisposable>();
  isOpen = true;

  /** Takes over the removal of a workspace whose commands have ended. */
  async keep(name: string, workspace: BuiltWorkspace & AsyncDisposable): Promise<void> {
    await this.kept.get(name)?.[Symbol.asyncDispose]();
    this.kept.delete(name);
    if (workspace.projects.some(({ attachment }) => attachment.compiled)) this.kept.set(name, workspace);
    else await workspace[Symbol.asyncDispose]();
  }

  /** Moves the earlier build into a workspace in which nothing has run yet. */
  async handTo(name: string, next: BuiltWorkspace): Promise<void> {
    const earlier = this.kept.get(name);
    // Compiler output holds the paths that it was compiled at.
    const place = ({ box, projects }: BuiltWorkspace) =>
      JSON.stringify([box.inside("repo"), projects.map((project) => project.folder)]);
    if (!earlier || place(earlier) !== place(next)) return;
    // The output for a file that is gone would stay behind.
    if (earlier.tree.paths.some((path) => !next.tree.id(path))) return;
    // A compiler follows its own language, and may miss a change to the C that it links in.
    const changed = next.tree.paths.filter((path) => next.tree.id(path) !== earlier.tree.id(path));
    if (!changed.every((path) => next.projects.some(({ ecosystem }) => ecosystem?.extensions.test(path)))) return;
    const from = earlier.box.host("repo");
    const to = next.box.host("repo");
    for (const [index, { root, attachment }] of next.projects.entries()) {
      if (!attachment.compiled) continue;
      const layerOf = ({ box }: BuiltWorkspace) => box.host(environmentFolder(index));
      await move(layerOf(earlier), layerOf(next));
      for (const folder of attachment.compiled.map((path) => inFolder(root, path)))
        if (isOwnFolder(from, folder) && !next.tree.paths.some((path) => path.startsWith(`${folder}/`)))
          await move(join(from, folder), join(to, folder));
    }
    // Compilers compare times. An unchanged file keeps its time, and any other is newer than all compiler output.
    for (const path of next.tree.paths.filter((file) => next.tree.id(file) === earlier.tree.id(file))) {
      try {
        const { mtimeMs } = lstatSync(join(from, path));
        lutimesSync(join(to, path), mtimeMs / 1000, mtimeMs / 1000);
      } catch {
        // A test removed it, so it counts as changed.
      }
    }
  }

  async forget(): Promise<void> {
    for (const workspace of this.kept.values()) await workspace[Symbol.asyncDispose]();
    this.kept.clear();
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.isOpen = false;
    await this.forget();
  }
}

async function move(from: string, to: string): Promise<void> {
  await rm(to, { recursive: true, force: true });
  await mkdir(dirname(to), { recursive: true });
  await rename(from, to);
}
