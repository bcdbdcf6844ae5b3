import { readlinkSync, realpathSync } from "node:fs";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { shellWord } from "../../common/shell-word.ts";
import { messageOf } from "../../domain/errors.ts";
import { createBoxFolders, insideBox as inside } from "./box-folders.ts";
import { type BoxSystem, HOST_SYSTEM, identityFiles, type Layer, mountView, networkView } from "./host-view.ts";
import { type Box, environmentFolder, type Folder, type Sandbox } from "./sandbox.ts";
import { supervise } from "./supervise.ts";

export interface BubblewrapOptions {
  program: string;
  /** Where boxes are made. */
  folder: string;
  /** Never to be seen from inside, even under a mount: the store, the cache, the user's clone. */
  hidden: string[];
  /** False copies each environment, as it must before bubblewrap 0.11 and on some file systems. */
  overlay: boolean;
  /** The default is this machine's. */
  system?: BoxSystem;
}

/** Never root, so that no test passes only as root. */
const IDENTITY = identityFiles(1000, 1000);
const NAMESPACES = "--unshare-all --unshare-user --uid 1000 --gid 1000 --hostname workspace --cap-drop ALL".split(" ");

/**
 * bubblewrap itself would obey these variables, so they are set only inside. The others may be secret, and so stay off
 * its command line.
 */
const LOADS_CODE = /^(LD_|GLIBC_|GCONV_PATH$|LOCPATH$|NLSPATH$|MALLOC_)/;

function argumentsOf({ path, how, source = path }: Layer): string[] {
  if (how === "link") return ["--symlink", readlinkSync(source), path];
  return { shown: ["--ro-bind", source, path], empty: ["--tmpfs", path], null: ["--dev-bind", "/dev/null", path] }[how];
}

export function bubblewrap({ program, folder, hidden, overlay, system = HOST_SYSTEM }: BubblewrapOptions): Sandbox {
  return {
    isolation: "sandbox",
    async open(environments = [], isLasting = false): Promise<Box> {
      const unlessLasting = overlay ? "empty" : "copied";
      const root = await createBoxFolders(folder, environments, isLasting ? "linked" : unlessLasting);
      const systemMounts = system.layers().flatMap(argumentsOf);
      const host = (name: string) => join(root.path, name);
      const bind = (name: Folder) => ["--bind", host(name), inside(name)];
      const views = (environments.length > 0 ? environments : [""]).map(async (environment, index) => {
        const name = environmentFolder(index);
        if (!overlay || isLasting || !environment) return bind(name);
        await mkdir(host(`${name}-overlay`));
        return ["--overlay-src", environment, "--overlay", host(name), host(`${name}-overlay`), inside(name)];
      });
      await Promise.all(Object.entries(IDENTITY).map(([name, text]) => writeFile(host(name), text)));
      const boxMounts = [
        ...(["tmp", "repo", "home", "out"] as const).flatMap(bind),
        "--ro-bind",
        host("tools"),
        inside("tools"),
        ...(await Promise.all(views)).flat(),
        ...Object.keys(IDENTITY).flatMap((name) => ["--ro-bind", host(name), `/etc/${name}`]),
      ];
      return {
        host,
        inside,
        exec(command) {
          const variables = Object.entries(system.variables(command.env));
          const mounts = system.mounts(command.mounts ?? []);
          const covered = system.mounts([...hidden, ...(command.hidden ?? [])]);
          const env = Object.fromEntries(variables.filter(([name]) => !LOADS_CODE.test(name)));
          return supervise({ ...command, env }, root.path, [
            program,
            ...NAMESPACES,
            "--die-with-parent",
            "--new-session",
            "--proc",
            "/proc",
            "--dev",
            "/dev",
            ...systemMounts,
            ...boxMounts,
            ...(command.hasNetwork ? ["--share-net", ...networkView().flatMap(argumentsOf)] : []),
            ...(command.isReadOnly ? ["--remount-ro", inside("repo")] : []),
            ...mountView(mounts, covered).flatMap(argumentsOf),
            ...(command.writable ?? []).flatMap((path) => ["--bind", path, path]),
            ...variables.flatMap(([name, value]) => (LOADS_CODE.test(name) ? ["--setenv", name, value] : [])),
            "--remount-ro",
            "/",
            "--chdir",
            inside("repo"),
            "--",
          ]);
        },
        [Symbol.asyncDispose]: () => root[Symbol.asyncDispose](),
      };
    },
  };
}

/** The best bubblewrap sandbox that really works here, or why there is none. */
export async function probeBubblewrap(
  options: Omit<BubblewrapOptions, "overlay">,
  restrictionFile = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns",
): Promise<Sandbox | string> {
  await using sample = await createBoxFolders(options.folder);
  let problem = "";
  for (const overlay of [true, false]) {
    const sandbox = bubblewrap({ ...options, overlay });
    try {
      await using box = await sandbox.open([sample.path]);
      const limits = { seconds: 60, memoryMb: 1024, outputMb: 1 };
      const exit = await box.exec({ argv: ["/bin/sh", "-c", `: >${inside("env")}/repo/probe`], env: {}, limits });
      if (exit.code === 0) return sandbox;
      problem = exit.output;
    } catch (error) {
      problem = messageOf(error);
    }
  }
  const restriction = await readFile(restrictionFile, "utf8").catch(() => "");
  const isRestricted = restriction.trim() === "1" && /Permission denied|Operation not permitted/.test(problem);
  return isRestricted ? `${problem.trim()}. ${appArmorRemedy(options.program)}` : problem;
}

/** Ubuntu 24.04 and later let a program use user namespaces only if it has a profile that says so. */
function appArmorRemedy(program: string): string {
  const profile = `abi <abi/4.0>, profile bwrap "${realpathSync(program)}" flags=(unconfined) { userns, }`;
  const file = "/etc/apparmor.d/bwrap";
  const allow = `echo ${shellWord(profile)} | sudo tee ${file} && sudo apparmor_parser --replace ${file}`;
  return `AppArmor restricts user namespaces here. Allow them for bubblewrap with \`${allow}\`.`;
}
