import { existsSync, lstatSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, join } from "node:path";
import { entriesOf } from "../../system/host-paths.ts";
import { anyNameOf } from "../patterns.ts";

const SYSTEM = [
  "/usr",
  "/bin",
  "/sbin",
  "/lib",
  "/lib32",
  "/lib64",
  "/libx32",
  "/nix/store",
  "/sys/devices/system/cpu",
];

/** Models write for bash, and agent programs run their commands in the user's shell. */
export const USER_SHELL = existsSync("/bin/bash") ? "/bin/bash" : "/bin/sh";

/** What programs need from `/etc`. The rest may hold secrets, such as a registry's password. */
const ETC = anyNameOf({
  programs: /alternatives|ld\.so\..*|shells|crypto-policies/,
  system: /os-release|debian_version/,
  locale: /localtime|timezone|locale\.alias/,
  tables: /mime\.types|services|protocols|terminfo|fonts|magic.*/,
  languages: /java.*|python[\d.]*|perl|maven/,
});
const ETC_FILES = ["/etc/ssl/certs", "/etc/ssl/openssl.cnf", "/etc/pki/tls/certs", "/etc/pki/ca-trust"];

/** Registry settings that can be inside a toolchain's prefix. */
const SECRETS_IN_PREFIX = ["etc/npmrc", "local/etc/npmrc", "lib/node_modules/npm/npmrc", "pip.conf", ".condarc"];

/**
 * How a box sees one host path: shown read-only, as the link that it is, or covered by an empty folder or a null file.
 */
export interface Layer {
  path: string;
  how: "shown" | "link" | "empty" | "null";
  /** Where it really is, if not at that path. */
  source?: string;
}

/** The read-only system that a box sees. */
export interface BoxSystem {
  layers(): Layer[];
  /** Those of a command's mounts and hidden paths that apply on this system. */
  mounts(paths: string[]): string[];
  /** A command's variables, with those that the system adds. */
  variables(own: Record<string, string>): Record<string, string>;
}

export const HOST_SYSTEM: BoxSystem = { layers: systemView, mounts: (paths) => paths, variables: (own) => own };

/** The paths that make up a system whose files are at `root`. It may lack some. */
export function systemPaths(root: string): string[] {
  const etc = entriesOf(join(root, "etc")).map((path) => basename(path));
  return [...SYSTEM, ...etc.flatMap((name) => (ETC.test(name) ? [join("/etc", name)] : [])), ...ETC_FILES];
}

/** This machine's own system. */
export function systemView(): Layer[] {
  return systemPaths("/")
    .filter((path) => existsSync(path))
    .map((path) => ({ path, how: SYSTEM.includes(path) && lstatSync(path).isSymbolicLink() ? "link" : "shown" }));
}

/** What a command with the network needs beside the system, to find hosts and to trust them. */
export function networkView(): Layer[] {
  const names = ["resolv.conf", "hosts", "nsswitch.conf", "gai.conf"];
  const certificates = ["ssl/cert.pem", "pki/tls/cert.pem", "pki/java", "ca-certificates"];
  const paths = [...names, ...certificates].map((name) => join("/etc", name)).filter((path) => existsSync(path));
  return paths.map((path) => ({ path, how: "shown" }));
}

/** Files of `/etc` that give a box the same user and host on every machine. */
export function identityFiles(user: number, group: number): Record<string, string> {
  return {
    passwd: `user:x:${user}:${group}::/work/home:${USER_SHELL}\nroot:x:0:0::/root:/bin/sh\nnobody:x:65534:65534::/:/bin/false\n`,
    group: `user:x:${group}:\nroot:x:0:\nnogroup:x:65534:\n`,
    hosts: "127.0.0.1 localhost workspace\n::1 localhost\n",
    "nsswitch.conf": "passwd: files\ngroup: files\nhosts: files\nservices: files\nprotocols: files\n",
  };
}

/** Layers that show `mounts` and cover whatever of `hidden` they, or the system, would reveal. */
export function mountView(mounts: string[], hidden: string[], system = SYSTEM): Layer[] {
  const wanted = [...new Set(mounts)].filter((path) => existsSync(path));
  const shown = [...system, ...wanted]
    .filter((path) => existsSync(path))
    .map((path) => ({ path, real: realpathSync(path) }));
  const secrets = shown.flatMap(({ path }) => SECRETS_IN_PREFIX.map((name) => join(path, name)));

  const covers = new Set<string>();
  for (const path of [...hidden, ...secrets, homedir()].filter((path) => existsSync(path))) {
    const target = realpathSync(path);
    for (const { path: mountPoint, real } of shown) {
      const isInside = isWithin(target, real) && target !== real;
      const isSystemLink = system.includes(mountPoint) && mountPoint !== real;
      if (isInside && !isSystemLink) covers.add(mountPoint + target.slice(real.length));
    }
  }

  // Outer paths go first, so that a mount can show one program inside a folder that is otherwise covered.
  const layers = [...covers].map((path) => ({ path, cover: true }));
  layers.push(...wanted.map((path) => ({ path, cover: false })));
  layers.sort((a, b) => a.path.length - b.path.length);
  const applied = system.map((path) => ({ path, cover: false }));
  return layers.flatMap((layer): Layer[] => {
    const { path, cover } = layer;
    const isVisible = applied.findLast((outer) => isWithin(path, outer.path))?.cover === false;
    const isNeeded = cover ? isVisible : !isVisible;
    if (!isNeeded) return [];
    applied.push(layer);
    if (!cover) return [{ path, how: "shown" }];
    return [{ path, how: statSync(path).isDirectory() ? "empty" : "null" }];
  });
}

export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder.endsWith("/") ? folder : `${folder}/`);
}
