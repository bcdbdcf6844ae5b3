import { existsSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { messageOf } from "../../../domain/errors.ts";
import { createBoxFolders, insideBox } from "../box-folders.ts";
import { identityFiles, mountView, networkView, systemView } from "../host-view.ts";
import { environmentFolder, type Sandbox } from "../sandbox.ts";
import { type BoxPlan, CONFINED, type ContainerOptions, containerBox, mountsOf } from "./container-box.ts";
import type { Engine } from "./engine.ts";

/** This image holds no file. Commands see this machine's own system, as under bubblewrap, so nothing is pulled. */
const EMPTY_IMAGE = "localhost/repotrial-empty:1";
const EMPTY_ARCHIVE = Buffer.alloc(10_240);

/** How a box of the sandbox is laid out. */
export async function planBox(engine: Engine, root: string, hidden: string[]): Promise<BoxPlan> {
  if (!(await engine.inspect("image", EMPTY_IMAGE)))
    await engine.ask(["import", "-", EMPTY_IMAGE], { stdin: EMPTY_ARCHIVE });
  // Without a daemon that runs as root, the container's root is the user, and nobody else can write to the user's files.
  const isRootless = /rootless(?!":\s*false)/.test(await engine.ask(["info", "--format={{json .}}"]));
  const user = isRootless ? 0 : (process.getuid?.() ?? 0);
  const group = isRootless ? 0 : (process.getgid?.() ?? 0);
  const identity = Object.entries(identityFiles(user, group)).filter(([name]) => name !== "hosts");
  await Promise.all(identity.map(([name, text]) => writeFile(join(root, name), text)));
  const system = systemView().filter(({ path }) => !path.startsWith("/sys/"));
  return {
    image: EMPTY_IMAGE,
    flags: [...CONFINED, `--user=${user}:${group}`, "--cap-drop=ALL", "--read-only"],
    inside: insideBox,
    mountsFor: async ({ mounts = [], hidden: hiddenByCommand = [], writable = [], hasNetwork }) => [
      ...identity
        .filter(([name]) => !hasNetwork || name !== "nsswitch.conf")
        .map(([name]) => ({ source: join(root, name), target: `/etc/${name}` })),
      ...(await mountsOf([...system, ...mountView(mounts, [...hidden, ...hiddenByCommand])], root)),
      ...(hasNetwork ? await mountsOf(networkView(), root) : []),
      ...writable.map((path) => ({ source: path, target: path, isWritable: true })),
    ],
  };
}

/** Docker or Podman in the place of bubblewrap, on a Linux host. */
export function containerSandbox(engine: Engine, { folder, hidden }: ContainerOptions): Sandbox {
  return {
    isolation: "sandbox",
    async open(environments = [], isLasting = false) {
      const root = await createBoxFolders(folder, environments, isLasting ? "linked" : "copied");
      const further = environments.map((_, index) => environmentFolder(index)).slice(1);
      try {
        return containerBox(engine, root, { ...(await planBox(engine, root.path, hidden)), further });
      } catch (error) {
        await root[Symbol.asyncDispose]();
        throw error;
      }
    },
  };
}

/**
 * Returns why the engine cannot be used here, if it cannot. An engine may answer and yet start nothing, or run on
 * another machine.
 */
export async function probeEngine(engine: Engine, options: ContainerOptions): Promise<string | undefined> {
  try {
    await engine.removeOrphans();
    if (process.platform !== "linux") return undefined;
    await using box = await containerSandbox(engine, options).open();
    const limits = { seconds: 120, memoryMb: 256, outputMb: 1 };
    const { output } = await box.exec({ argv: ["/bin/sh", "-c", ": >probe"], env: {}, limits });
    return existsSync(join(box.host("repo"), "probe"))
      ? undefined
      : `${engine.name} cannot write to a workspace. ${output}`;
  } catch (error) {
    return messageOf(error);
  }
}
