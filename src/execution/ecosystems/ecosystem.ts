import { DAY_MS } from "../../common/dates.ts";
import type { Recipe } from "../../domain/environment.ts";
import type { Tree } from "../../repository/trees/tree.ts";
import type { EnvironmentSettings } from "../../settings/settings.ts";
import type { Installer } from "../installs/installer.ts";
import type { RegistrySettings } from "../installs/registry-settings.ts";
import type { ConfigSection } from "../project-files/config-sections.ts";
import type { Box } from "../sandboxes/sandbox.ts";
import type { Shell } from "../workspace/shell.ts";

/** Where a file belongs: the folder of the project that is installed for it, and that in which its tests are run. */
export interface Home {
  root: string;
  folder: string;
}

/** One way to install a commit. It holds everything that the result depends on: equal plans share one install. */
export interface InstallPlan {
  toolchain: string;
  /**
   * Read only by the ecosystem, with two exceptions. `asOf` is the date as of which versions are resolved, and `omitted`
   * lists the dependencies to leave out.
   */
  details: Recipe["details"];
  /** The install takes the dependencies of the commit before as well. */
  withBase?: boolean;
  /** The plan is so far from what the commit used that it is tried only if no test passed under any other. */
  lastResort?: boolean;
}

/** A failure that may depend on the versions of its date says nothing of dates this far from it. */
export const FAR_APART_MS = 365 * DAY_MS;

/** Equal for the plans of commits with the same manifests. */
export function undated({ details: { asOf: _date, ...details }, ...plan }: InstallPlan): InstallPlan {
  return { ...plan, details };
}

/** Trees and folders are relative to the project's root. That holds for all methods of an ecosystem but `homeOf`. */
export interface PlanRequest {
  /** The commit whose manifests count. */
  tree: Tree;
  /** The commit before it. No release of the project later than this one may be installed. */
  base: Tree;
  /** The packages whose tests are to run. */
  folders: string[];
  date: string;
  settings: EnvironmentSettings;
}

export interface InstallSite {
  /** The project's folder in a disposable checkout of the commit. */
  checkout: string;
  tree: Tree;
  /** The same for the commit before, if the plan asks for it. */
  base?: { checkout: string; tree: Tree } | undefined;
  /** The empty folder that becomes the environment. It will be moved, so nothing in it may depend on its place. */
  target: string;
  /** The same for all installs of one repository, and fit for a file's name. */
  repository: string;
  installer: Installer;
  /** Replaces the checkouts with new ones, and empties the target. */
  renew?(): Promise<void>;
}

export interface Resolution {
  packages: string[];
  details: Recipe["details"];
  omitted?: string[] | undefined;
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
  exposedCopies?(mounts: string[]): string[] | Promise<string[]>;
  /** Commands that make the workspace's own code importable. They run once, inside the sandbox. */
  prepare?: string[][];
  /** For slow compilers: the folders of the checkout that they fill, in addition to the environment. */
  compiled?: string[];
}

export interface WarmingWorkspace extends Pick<Shell, "box" | "exec"> {
  tree: Tree;
  /**
   * Copies in a folder of another commit's environment, if there is one. The caller must remove what it does not use.
   */
  inherit(folder: string): Promise<void>;
}

/** A submission with the hidden tests in place, and the real fix. */
export interface TreesToFit {
  submitted: Tree;
  trusted: Tree;
  /** The paths at which the two differ. */
  differing: string[];
}

/** How to install a commit. */
export interface Ecosystem {
  name: string;
  /** The package managers whose settings its installs get. */
  registries?: RegistrySettings[];
  /** Installs single programs, such as linters, apart from the project's dependencies. */
  tools?: Ecosystem;
  /** The endings of its source files. */
  extensions: RegExp;
  /** The parts of files that say how to build and test, and that a submission cannot change. */
  sections: ConfigSection[];
  /**
   * New file texts, by path, that let the hidden tests compile against a fix other than the one they were written for.
   */
  fitTests?(trees: TreesToFit): Promise<Map<string, string>>;
  /** Another path at which a source file has the same effect. */
  otherPlaceOf?(file: string): string;
  /** The files of tests that only a type checker runs. */
  typeTests?: RegExp;
  /** Undefined if no project of this ecosystem holds the file. */
  homeOf(tree: Tree, file: string): Promise<Home | undefined>;
  /** A runner that starts at a workspace's root can run the tests of its packages. */
  sharesRunner?: boolean;
  /** Files that only tests use, although no convention says so. */
  testOnlyFiles?(tree: Tree): Promise<string[]>;
  /** The likeliest plan first, then the fallbacks. Throws a fatal fault if the machine has no toolchain at all. */
  plans(request: PlanRequest): Promise<InstallPlan[]>;
  /** Plans that may remedy the errors which an install or the tests printed under `plan`. */
  remedies?(plan: InstallPlan, output: string, request: PlanRequest): Promise<InstallPlan[]>;
  /** The same plan without the dependency that made its install fail, if the install's `log` shows one. */
  withoutFailed?(plan: InstallPlan, log: string, tree: Tree): Promise<InstallPlan | undefined>;
  /** Installs by a plan, and returns the versions that it resolved to. */
  resolve(plan: InstallPlan, site: InstallSite): Promise<Resolution>;
  /** Where an install compiles the project: the sign in its log that the commit's code failed, and not the plan. */
  failsInOwnCode?: RegExp;
  /** Installs exactly those versions again. */
  replay(recipe: Recipe, lock: string | undefined, site: InstallSite): Promise<Pick<Resolution, "packages">>;
  /**
   * Compiles the dependencies into a new environment, from a workspace whose writes to it last. Commits from before this
   * one will share the result, so none of the project's own code may get into it.
   */
  warm?(recipe: Recipe, workspace: WarmingWorkspace): Promise<void>;
  /**
   * Whether an environment that was made for another commit may serve this one: it meets what the project's own code
   * asks of its dependencies, and holds no release of the project later than `base`. An ecosystem whose builds take
   * exactly what the manifests name has no such question.
   */
  admits?(recipe: Recipe, tree: Tree, base: Tree): Promise<boolean>;
  /** The build steps worth trying, the likeliest first. Null is no step. */
  builds(tree: Tree, changedSource: string[], folders: string[]): Promise<(string | null)[]>;
  /** Connects a fresh checkout to the environment in `folder`, before anything has run in the box. */
  attach(recipe: Recipe, folder: string, box: Box, tree: Tree): Promise<Attachment>;
}
