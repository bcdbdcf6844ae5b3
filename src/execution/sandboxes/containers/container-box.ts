import { randomUUID } from "node:crypto";
import { existsSync, realpathSync } from "node:fs";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { shellWord } from "../../../common/shell-word.ts";
import type { Scratch } from "../../../system/scratch.ts";
import type { Layer } from "../host-view.ts";
import { type Box, type Command, type Exit, FOLDERS, type Folder } from "../sandbox.ts";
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

export interface BoxPlan extends Pick<Container, "image" | "flags"> {
  inside(folder: Folder): string;
  /** Environments beyond the first. */
  further?: Folder[];
  /** What else a command sees. */
  mountsFor(command: Command): Promise<Container["mounts"]>;
  /** The command gets the image's variables under its own. */
  inherits?: boolean;
  /** The checkout is the image's own, and changes to it last for one command. */
  keepsCheckout?: boolean;
  /** The container has no memory limit. */
  isUnlimited?: boolean;
  /** Shell lines to run after each command, also after one that was stopped. */
  after?: string[];
}

/** The container for one command of a box. Variables are passed in a file, since any user can read a command line. */
export async function containerFor(root: string, plan: BoxPlan, command: Command, name: string): Promise<Container> {
  const { inside, image, flags, inherits, keepsCheckout, further = [], after = [] } = plan;
  const variables = Object.entries(command.env).map(([key, value]) => `${key}=${value}`);
  const line = ["env", ...(inherits ? [] : ["-i"]), ...variables, "/bin/sh", "-c", 'exec "$@"', "sh", ...command.argv];
  const script = [
    line.map(shellWord).join(" "),
    "status=$?",
    `: >${shellWord(join(inside("out"), name))}`,
    ...after,
    "exit $status\n",
  ];
  await writeFile(join(root, "tools", name), script.join("\n"), { mode: 0o600 });
  const boxMounts = [...FOLDERS, ...further]
    .filter((folder) => !(keepsCheckout && folder === "repo"))
    .map((folder) => ({
      source: join(root, folder),
      target: inside(folder),
      isWritable: folder !== "tools" && !(folder === "repo" && command.isReadOnly),
    }));
  return {
    image,
    flags: command.hasNetwork ? withHostNetwork(flags) : flags,
    workdir: inside("repo"),
    script: join(inside("tools"), name),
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
  const run = async (command: Command, isCleanUp = false): Promise<Exit> => {
    const name = `.${randomUUID()}`;
    const hasEnded = () => existsSync(join(host("out"), name));
    try {
      return await engine.run(await containerFor(root.path, plan, command, name), command, hasEnded);
    } finally {
      await rm(join(host("tools"), name), { force: true });
      if (plan.after && !isCleanUp && !hasEnded())
        await run({ argv: ["true"], env: {}, limits: { ...command.limits, seconds: 300 } }, true).catch(() => {});
    }
  };
  return {
    host,
    inside: plan.inside,
    exec: (command) => run(command),
    [Symbol.asyncDispose]: () => root[Symbol.asyncDispose](),
  };
}
