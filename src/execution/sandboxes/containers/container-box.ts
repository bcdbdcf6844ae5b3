import { randomUUID } from "node:crypto";
import { realpathSync } from "node:fs";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { shellWord } from "../../../common/shell-word.ts";
import type { Scratch } from "../../../system/scratch.ts";
import type { Layer } from "../host-view.ts";
import { type Box, type Command, type Exit, FOLDERS, type Folder } from "../sandbox.ts";
import { reportingScript } from "./ending.ts";
import type { Container, Engine } from "./engine.ts";

export interface ContainerOptions {
  /** Where boxes are made. */
  folder: string;
  /** Never to be seen from inside, even under a mount. */
  hidden: string[];
}

export const CONFINED = [
  "--network=none",
  "--hostname=workspace",
  "--add-host=workspace:127.0.0.1",
  "--security-opt=no-new-privileges",
  "--pids-limit=4096",
  // Engines hand the user's proxies to every container, with any password in them.
  ...["http", "https", "ftp", "all"].flatMap((scheme) => [
    `--env=${scheme}_proxy=`,
    `--env=${scheme.toUpperCase()}_PROXY=`,
  ]),
];

/** A folder is covered by an empty one of ours: Podman would fill a tmpfs with what it covers. */
export function mountsOf(layers: Layer[], root: string) {
  return Promise.all(
    layers.map(async ({ path, how }) =>
      how === "empty"
        ? { source: await mkdtemp(join(root, "cover-")), target: path, isWritable: true }
        : { source: how === "null" ? "/dev/null" : realpathSync(path), target: path },
    ),
  );
}

/** For the short commands that are our own, whatever limits the user has set. */
export const CHORE_LIMITS = { seconds: 300, memoryMb: 512, outputMb: 1 };

export interface BoxPlan extends Pick<Container, "image" | "flags"> {
  inside(folder: Folder): string;
  /** Environments beyond the first. */
  further?: Folder[];
  /** What else a command sees. */
  mountsFor(command: Command): Promise<Container["mounts"]>;
  /** The command gets the image's variables under its own. */
  inherits?: boolean;
  /**
   * The box's folders are copied to this folder for each command, and none is mounted. The checkout is the image's own,
   * and no change outlasts a command.
   */
  copiedTo?: string;
  /** The container has no memory limit. */
  isUnlimited?: boolean;
  /** Shell lines to run after each command, also after one that was stopped. */
  after?: string[];
}

/** The container for one command of a box. Variables are passed in a file, since any user can read a command line. */
async function containerFor(root: string, plan: BoxPlan, command: Command, name: string): Promise<Container> {
  const { inside, image, flags, inherits, copiedTo, further = [], after = [] } = plan;
  const variables = Object.entries(command.env).map(([key, value]) => `${key}=${value}`);
  const line = ["env", ...(inherits ? [] : ["-i"]), ...variables, "/bin/sh", "-c", 'exec "$@"', "sh", ...command.argv];
  const report = join(inside("out"), name);
  await writeFile(join(root, "tools", name), reportingScript(line.map(shellWord).join(" "), report, after), {
    mode: 0o600,
  });
  const boxMounts = (copiedTo ? [] : [...FOLDERS, ...further]).map((folder) => ({
    source: join(root, folder),
    target: inside(folder),
    isWritable: folder !== "tools" && !(folder === "repo" && command.isReadOnly),
  }));
  return {
    image,
    flags: command.hasNetwork ? withHostNetwork(flags) : flags,
    workdir: inside("repo"),
    script: join(inside("tools"), name),
    report,
    copied: copiedTo ? { source: root, target: copiedTo } : undefined,
    memoryMb: plan.isUnlimited ? undefined : command.limits.memoryMb,
    mounts: [...boxMounts, ...(await plan.mountsFor(command))],
  };
}

/** The machine's own network, so that a registry or a proxy on its loopback is reached as from outside. */
function withHostNetwork(flags: string[]): string[] {
  return [...flags.filter((flag) => !/^--(network|hostname|add-host)=/.test(flag)), "--network=host"];
}

/** A box that starts a container for each command, so that nothing outlives one. */
export function containerBox(engine: Engine, root: Scratch, plan: BoxPlan): Box {
  const host = (folder: Folder) => join(root.path, folder);
  const run = async (command: Command): Promise<Exit> => {
    const name = `.${randomUUID()}`;
    try {
      return await engine.run(await containerFor(root.path, plan, command, name), command);
    } finally {
      await rm(join(host("tools"), name), { force: true });
    }
  };
  const exec = async (command: Command): Promise<Exit> => {
    let exit: Exit | undefined;
    try {
      exit = await run(command);
      return exit;
    } finally {
      const wasCutShort = !exit || exit.stopped;
      if (plan.after && wasCutShort) await run({ argv: ["true"], env: {}, limits: CHORE_LIMITS }).catch(() => {});
    }
  };
  return {
    host,
    inside: plan.inside,
    exec,
    [Symbol.asyncDispose]: () => root[Symbol.asyncDispose](),
  };
}
