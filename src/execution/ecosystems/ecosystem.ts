import type { Recipe } from "../../core/environment.ts";
import type { EnvironmentSettings } from "../../core/settings.ts";
import type { Tree } from "../../repository/trees/tree.ts";
import type { TreeEditor } from "../../repository/trees/tree-editor.ts";
import type { ConfigSection } from "../config-sections.ts";
import type { Installer } from "../installer.ts";
import type { Box } from "../sandboxes/sandbox.ts";

/** One way to install a commit. It holds everything that the result depends on: equal plans share one install. */
export interface Plan {
  toolchain: string;
  details: Recipe["details"];
  /** So far from what the commit knew that it is worth trying only if no test passed any other way. */
  lastResort?: boolean;
}

export interface PlanRequest {
  /** The commit whose manifests count. */
  tree: Tree;
  /** The commit before it. No release of the project later than this one may be installed. */
  base: Tree;
  date: string;
  settings: EnvironmentSettings;
}

export interface InstallSite {
  /** A disposable checkout of the commit. */
  checkout: string;
  tree: Tree;
  /** The empty folder that becomes the environment. It will be moved, so nothing in it may depend on its place. */
  target: string;
  installer: Installer;
}

export interface Resolution {
  packages: string[];
  details: Recipe["details"];
  /** The text of a lock file that the install wrote. */
  lock?: string;
}

/** What commands in a workspace need from the ecosystem. */
export interface Attachment {
  path: string[];
  variables: Record<string, string>;
  mounts: string[];
  hidden: string[];
  /** Copies of the project that may hold the fix, in the toolchain or in these mounts, and that programs there need. */
  exposedCopies?(mounts: string[]): string[];
  /** Makes the workspace's own code importable. It runs once, inside the sandbox. */
  prepare?: string[];
}

/** How to install a commit. */
export interface Ecosystem {
  name: string;
  /** The endings of its source files. */
  extensions: RegExp;
  /** The parts of manifests that say how to build and test, and that a submission cannot change. */
  sections: ConfigSection[];
  /** Whether the tree is a project of this ecosystem. */
  detect(tree: Tree): boolean;
  /** The likeliest plan first, then remedies. Throws a fatal fault if the machine has no toolchain at all. */
  plans(request: PlanRequest): Promise<Plan[]>;
  /** Installs by a plan, and tells the versions that it came to. */
  resolve(plan: Plan, site: InstallSite): Promise<Resolution>;
  /** Installs exactly those versions again. */
  replay(recipe: Recipe, lock: string | undefined, site: InstallSite): Promise<Pick<Resolution, "packages">>;
  /**
   * Whether an environment that was made for another commit may serve this one: it meets what the project's own code
   * asks of its dependencies, and holds no release of the project later than `base`.
   */
  admits(recipe: Recipe, tree: Tree, base: Tree): Promise<boolean>;
  /** The build steps worth trying, the likeliest first. Null is no step. */
  builds(tree: Tree, changedSource: string[]): Promise<(string | null)[]>;
  /** Connects a fresh checkout to the environment in `folder`, before anything has run in the box. */
  attach(recipe: Recipe, folder: string, box: Box, tree: Tree): Promise<Attachment>;
  /** The `submitted` tree with its tests exactly as they are in `trusted`. */
  installTests(
    editor: TreeEditor,
    submitted: string,
    trusted: string,
    isTest: (path: string) => boolean,
  ): Promise<string>;
}

/** For ecosystems whose tests never share a file with source. */
export const installWholeFiles: Ecosystem["installTests"] = (editor, submitted, trusted, isTest) =>
  editor.graft(submitted, trusted, isTest);
