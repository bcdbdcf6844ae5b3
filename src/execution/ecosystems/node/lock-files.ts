import { withoutUserInfo } from "../../../system/redact.ts";
import { readJson, tableAt } from "../../project-files/config-files.ts";
import { dependencyListsOf } from "./manifest.ts";

/** A registry's tarball: any address, then the package's name, `/-/` and the file. */
const TARBALL = /https?:\/\/[^\s"]*?\/((?:@[^/\s"]+(?:\/|%2[fF]))?[^/\s"]+\/-\/[^\s"]+)/g;

/** Points a Yarn 1 lock at the user's registries. Yarn would otherwise go wherever the lock's author went. */
export function redirectTarballs(lock: string, registryOf: (scope: string | undefined) => string | undefined): string {
  return lock.replace(TARBALL, (url, path: string) => {
    const registry = registryOf(/^@[^/%]+/.exec(path)?.[0]);
    return registry ? `${registry.replace(/\/$/, "")}/${path}` : url;
  });
}

const GIT_SOURCE = /\bgit(\+\w+)?:\/\/|\bgithub:|codeload\.|\.git#|type: git/;
const GIT_ENTRY = new RegExp(String.raw`^\s*"?(resolved|resolution|version)"?:? .*(${GIT_SOURCE.source})`, "m");

/** Whether a package comes from a git repository. Such a package is built while it is fetched. */
export function hasGitDependency(lock: string): boolean {
  return GIT_ENTRY.test(lock);
}

/** A lock file that any machine can use: without this machine's registry addresses and credentials. */
export function portableLock(file: string, lock: string): string {
  if (!file.endsWith(".json")) return withoutUserInfo(lock);
  const isRegistry = (key: string, value: unknown) => key === "resolved" && String(value).match(TARBALL);
  const data: unknown = JSON.parse(lock, (key, value: unknown) => (isRegistry(key, value) ? undefined : value));
  return withoutUserInfo(JSON.stringify(data));
}

/** All that the packages in npm's lock require, each with its version range or address. Other locks give nothing. */
export function lockedNeeds(lock: string): [name: string, spec: unknown][] {
  return Object.values(tableAt(readJson(lock), "packages"))
    .flatMap(dependencyListsOf)
    .flatMap((list) => Object.entries(list));
}

/** npm's lock without these packages. npm trusts it, and so leaves them out even where another package requires them. */
export function withoutPackages(lock: string, names: string[]): string {
  if (!lockedNeeds(lock).some(([name]) => names.includes(name))) return lock;
  const data = readJson(lock);
  const packages = tableAt(data, "packages");
  for (const list of Object.values(packages).flatMap(dependencyListsOf)) for (const name of names) delete list[name];
  const isOmitted = (path: string) => names.some((name) => `/${path}/`.includes(`/node_modules/${name}/`));
  for (const path of Object.keys(packages).filter(isOmitted)) delete packages[path];
  return JSON.stringify(data, null, 2);
}
