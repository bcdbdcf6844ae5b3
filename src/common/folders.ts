import { posix } from "node:path";

/** Paths within a repository. Its root is the empty text. */

export function inFolder(folder: string, path: string): string {
  return posix.join(folder, path).replace(/^\.$|\/$/, "");
}

export function folderOf(path: string): string {
  return path.slice(0, Math.max(0, path.lastIndexOf("/")));
}

export function isUnder(path: string, folder: string): boolean {
  return folder === "" || path === folder || path.startsWith(`${folder}/`);
}

/** `path` as seen from `folder`. */
export function fromFolder(folder: string, path: string): string {
  return folder === "" ? path : posix.relative(`/${folder}`, `/${path}`);
}

/** Those of `paths` that are in `folder`, as seen from there. */
export function pathsIn(folder: string, paths: string[]): string[] {
  return paths.flatMap((path) => (isUnder(path, folder) ? fromFolder(folder, path) : []));
}

/** The folders that hold a path, from its own up to the root. */
export function foldersAbove(path: string): string[] {
  const folder = folderOf(path);
  return folder === "" ? [""] : [folder, ...foldersAbove(folder)];
}
