import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { messageOf } from "../../core/errors.ts";
import { createBoxFolders } from "./box-folders.ts";
import { mountView, systemView, USER_SHELL } from "./host-view.ts";
import type { Box, Folder, Sandbox } from "./sandbox.ts";
import { supervise } from "./supervise.ts";

export interface BubblewrapOptions {
  program: string;
  /** Where boxes are made. */
  folder: string;
  /** Never to be seen from inside, even under a mount: the store, the cache, the user's clone. */
  hidden: string[];
  /** False copies each environment, as it must before bubblewrap 0.11 and on some file systems. */
  overlay: boolean;
}

/** The same user and host on every machine, so that no test passes only as root. */
const IDENTITY = {
  passwd: `root:x:0:0::/root:/bin/sh\nuser:x:1000:1000::/work/home:${USER_SHELL}\nnobody:x:65534:65534::/:/bin/false\n`,
  group: "root:x:0:\nuser:x:1000:\nnogroup:x:65534:\n",
  hosts: "127.0.0.1 localhost workspace\n::1 localhost\n",
  "nsswitch.conf": "passwd: files\ngroup: files\nhosts: files\nservices: files\nprotocols: files\n",
};
const NAMESPACES = "--unshare-all --unshare-user --uid 1000 --gid 1000 --hostname workspace --cap-drop ALL".split(" ");

const inside = (folder: Folder) => (folder === "tmp" ? "/tmp" : `/work/${folder}`);

export function bubblewrap({ program, folder, hidden, overlay }: BubblewrapOptions): Sandbox {
  const system = systemView();
  return {
    isolation: "sandbox",
    async open(environment): Promise<Box> {
      const root = await createBoxFolders(folder, overlay ? undefined : environment);
      const host = (name: string) => join(root.path, name);
      const bind = (name: Folder) => ["--bind", host(name), inside(name)];
      await mkdir(host("overlay"));
      await Promise.all(Object.entries(IDENTITY).map(([name, text]) => writeFile(host(name), text)));
      const own = [
        ...(["tmp", "repo", "home", "out"] as const).flatMap(bind),
        ...["--ro-bind", host("tools"), inside("tools")],
        ...(overlay && environment
          ? ["--overlay-src", environment, "--overlay", host("env"), host("overlay"), inside("env")]
          : bind("env")),
        ...Object.keys(IDENTITY).flatMap((name) => ["--ro-bind", host(name), `/etc/${name}`]),
      ];
      return {
        host,
        inside,
        exec: (command) =>
          supervise(command, root.path, [
            ...[program, ...NAMESPACES, "--die-with-parent", "--proc", "/proc", "--dev", "/dev"],
            ...system,
            ...own,
            ...(command.isReadOnly ? ["--remount-ro", inside("repo")] : []),
            ...mountView(command.mounts ?? [], [...hidden, ...(command.hidden ?? [])]),
            ...["--remount-ro", "/", "--chdir", inside("repo"), "--"],
          ]),
        [Symbol.asyncDispose]: () => root[Symbol.asyncDispose](),
      };
    },
  };
}

/** The best bubblewrap sandbox that really works here, or why there is none. */
export async function probeBubblewrap(options: Omit<BubblewrapOptions, "overlay">): Promise<Sandbox | string> {
  await using sample = await createBoxFolders(options.folder, undefined);
  let problem = "";
  for (const overlay of [true, false]) {
    const sandbox = bubblewrap({ ...options, overlay });
    try {
      await using box = await sandbox.open(sample.path);
      const limits = { seconds: 60, memoryMb: 1024, outputMb: 1 };
      const exit = await box.exec({ argv: ["/bin/sh", "-c", `: >${inside("env")}/repo/probe`], env: {}, limits });
      if (exit.code === 0) return sandbox;
      problem = exit.output;
    } catch (error) {
      problem = messageOf(error);
    }
  }
  return problem;
}
