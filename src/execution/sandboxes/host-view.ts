import { existsSync, lstatSync, readdirSync, readlinkSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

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
const ETC =
  /^(alternatives|ld\.so\..*|localtime|timezone|os-release|debian_version|mime\.types|services|protocols|terminfo|fonts|locale\.alias|java.*|python[\d.]*|perl|maven|magic.*|shells|crypto-policies)$/;
const ETC_FILES = ["/etc/ssl/certs", "/etc/ssl/openssl.cnf", "/etc/pki/tls/certs", "/etc/pki/ca-trust"];

/** Registry settings that can stand inside a toolchain's prefix. */
const SECRETS_IN_PREFIX = ["etc/npmrc", "local/etc/npmrc", "lib/node_modules/npm/npmrc", "pip.conf", ".condarc"];

/** Bubblewrap's arguments for the read-only system that every box sees. */
export function systemView(): string[] {
  const etc = readdirSync("/etc").flatMap((name) => (ETC.test(name) ? [join("/etc", name)] : []));
  return [...SYSTEM, ...etc, ...ETC_FILES]
    .filter((path) => existsSync(path))
    .flatMap((path) =>
      SYSTEM.includes(path) && lstatSync(path).isSymbolicLink()
        ? ["--symlink", readlinkSync(path), path]
        : ["--ro-bind", path, path],
    );
}

/** Arguments that show `mounts` and cover whatever of `hidden` they, or the system, would reveal. */
export function mountView(mounts: string[], hidden: string[]): string[] {
  const wanted = [...new Set(mounts)].filter((path) => existsSync(path));
  const shown = [...SYSTEM, ...wanted]
    .filter((path) => existsSync(path))
    .map((path) => ({ path, real: realpathSync(path) }));
  const secrets = shown.flatMap(({ path }) => SECRETS_IN_PREFIX.map((name) => join(path, name)));

  const covers = new Set<string>();
  for (const path of [...hidden, ...secrets, homedir()].filter((path) => existsSync(path))) {
    const target = realpathSync(path);
    for (const { path: at, real } of shown) {
      const inner = isWithin(target, real) && target !== real;
      if (inner && !(SYSTEM.includes(at) && at !== real)) covers.add(at + target.slice(real.length));
    }
  }

  // Outer paths go first, so that a mount can show one program inside a folder that is otherwise covered.
  const layers = [...covers].map((path) => ({ path, cover: true }));
  layers.push(...wanted.map((path) => ({ path, cover: false })));
  layers.sort((a, b) => a.path.length - b.path.length);
  const applied = SYSTEM.map((path) => ({ path, cover: false }));
  return layers.flatMap((layer) => {
    const { path, cover } = layer;
    const visible = applied.findLast((outer) => isWithin(path, outer.path))?.cover === false;
    if (visible !== cover) return [];
    applied.push(layer);
    if (!cover) return ["--ro-bind", path, path];
    return statSync(path).isDirectory() ? ["--tmpfs", path] : ["--dev-bind", "/dev/null", path];
  });
}

export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder.endsWith("/") ? folder : `${folder}/`);
}
