import { existsSync, lstatSync, readdirSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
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
}

/** The read-only system that every box sees. */
export function systemView(): Layer[] {
  const etc = readdirSync("/etc").flatMap((name) => (ETC.test(name) ? [join("/etc", name)] : []));
  return [...SYSTEM, ...etc, ...ETC_FILES]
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
