import { lstatSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { memo } from "../../common/memo.ts";
import type { Repository } from "../../repository/repository.ts";
import { entriesOf } from "../../system/host-paths.ts";
import { anyOf } from "../patterns.ts";
import { type BoxSystem, HOST_SYSTEM, isWithin, type Layer, systemPaths } from "../sandboxes/host-view.ts";
import { IN_CONTAINER } from "./layout.ts";
import { copiesOfProject } from "./project-copies.ts";

const TOOLKIT: Layer = { path: IN_CONTAINER.toolkit, how: "shown" };

/** What commands see in the container by default: its own system, and the toolkit last on the path. */
export const CONTAINER_SYSTEM: BoxSystem = {
  ...HOST_SYSTEM,
  layers: () => [...HOST_SYSTEM.layers(), TOOLKIT],
  variables: (own) => ({ ...own, PATH: lastOnPath(own.PATH, []) }),
};

/** An image's own settings, as the engine gives them. */
export interface ImageConfig {
  variables: Record<string, string>;
  workdir: string;
}

/** These steer the image's own toolchains, or point to its copy of the project. Our toolchains and installs are used instead. */
const NOT_TAKEN = anyOf({
  identity: /^(HOME|HOSTNAME|USER|PATH|container)$/,
  python: /^(PYTHON|PIP_|UV_|POETRY_|CONDA_|VIRTUAL_ENV)/,
  node: /^(NODE_|npm_config_|NPM_CONFIG_|YARN_|PNPM_)/,
  go: /^GO(ROOT|PATH|FLAGS|TOOLCHAIN|CACHE|MODCACHE|BIN)$/,
  others: /^(CARGO_|RUST|JAVA_|MAVEN_|GRADLE_)/,
});
/** Where images keep sources. */
const SOURCE_FOLDERS = ["/usr/src", "/usr/local/src"];
/** The container's own, since they hold the user's authorities. */
const CERTIFICATES = "/etc/ssl/certs";

/**
 * The system of a project's own image. Only its system folders and `/opt` are shown, and not the copies of the project in
 * them. Nothing of it runs outside a box, and none of its links is followed there.
 */
export class ProjectImageSystem implements BoxSystem {
  private readonly shown: Layer[];
  private readonly hidden = new Set<string>();
  private readonly searched = new Map<string, Promise<void>>();

  constructor(
    private readonly root: string,
    private readonly config: ImageConfig,
  ) {
    const optional = entriesOf(join(root, "opt")).map((path) => path.slice(root.length));
    const paths = [...systemPaths(root), ...optional].filter((path) => path !== CERTIFICATES && this.holds(path));
    this.shown = paths.map((path) => {
      const source = join(root, path);
      return { path, source, how: lstatSync(source).isSymbolicLink() ? "link" : "shown" };
    });
    for (const folder of SOURCE_FOLDERS) this.hidden.add(folder);
    // Projects are put at least so deep, and a working folder such as `/usr/local` is no project's.
    if (/^\/(opt\/.|usr\/[^/]+\/(?!(s?bin|lib)$).)/.test(config.workdir)) this.hidden.add(config.workdir);
  }

  /** An image may be built from a later commit, which has the fix. */
  hideCopiesOf(repository: Repository): Promise<void> {
    return memo(this.searched, repository.gitDir, async () => {
      const folders = this.shown.filter(({ how }) => how === "shown").map(({ path }) => path);
      for (const copy of await copiesOfProject(repository, this.root, folders)) this.hidden.add(copy);
    });
  }

  layers(): Layer[] {
    const isShown = (path: string) => this.shown.some((layer) => layer.how === "shown" && isWithin(path, layer.path));
    const hidden = [...this.hidden].filter((path) => isShown(path) && this.holds(path));
    const covers = hidden.flatMap((path): Layer[] => {
      const stats = lstatSync(join(this.root, path));
      const isCovered = hidden.some((other) => other !== path && isWithin(path, other));
      return isCovered || stats.isSymbolicLink() ? [] : [{ path, how: stats.isDirectory() ? "empty" : "null" }];
    });
    const own = HOST_SYSTEM.layers().filter(({ path }) => path === CERTIFICATES || path.startsWith("/sys/"));
    return [...this.shown, ...covers, ...own, TOOLKIT];
  }

  /** The container's own system must not be mounted over the image's. */
  mounts(paths: string[]): string[] {
    const system = systemPaths("/");
    return paths.filter((path) => !system.some((folder) => isWithin(path, folder)));
  }

  variables(own: Record<string, string>): Record<string, string> {
    const { variables } = this.config;
    const taken = Object.entries(variables).filter(([name]) => !NOT_TAKEN.test(name));
    return { ...Object.fromEntries(taken), ...own, PATH: lastOnPath(own.PATH, variables.PATH?.split(":") ?? []) };
  }

  /** Whether the image has this path, with no link on the way to it. */
  private holds(path: string): boolean {
    const source = join(this.root, path);
    return (
      lstatSync(source, { throwIfNoEntry: false }) !== undefined && realpathSync(dirname(source)) === dirname(source)
    );
  }
}

function lastOnPath(path: string | undefined, folders: string[]): string {
  return [...new Set([...(path?.split(":") ?? []), ...folders, `${IN_CONTAINER.toolkit}/bin`])].join(":");
}
