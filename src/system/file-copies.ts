import { lstatSync } from "node:fs";
import { lstat, mkdir, readFile, readlink, symlink, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { entriesOf } from "./host-paths.ts";

/** A file, a link or a folder on its way to the same path on another machine. */
export interface FileCopy {
  path: string;
  mode: number;
  /** In Base64. A folder has neither this nor a link. */
  content?: string;
  link?: string;
}

/** All that is at or under a path, folders first. No link is followed, and the folders in `hidden` are left empty. */
export async function* copiesUnder(path: string, hidden: string[]): AsyncGenerator<FileCopy> {
  const stats = await lstat(path).catch(() => undefined);
  const mode = (stats?.mode ?? 0) & 0o777;
  if (stats?.isSymbolicLink()) yield { path, mode, link: await readlink(path) };
  else if (stats?.isFile()) yield { path, mode, content: await readFile(path, "base64") };
  else if (stats?.isDirectory()) {
    yield { path, mode };
    if (hidden.includes(path)) return;
    for (const entry of entriesOf(path)) yield* copiesUnder(entry, hidden);
  }
}

/** What this machine has at a path already stays as it is. */
export async function writeCopies(copies: FileCopy[]): Promise<void> {
  for (const { path, mode, content, link } of copies) {
    if (lstatSync(path, { throwIfNoEntry: false })) continue;
    await mkdir(dirname(path), { recursive: true });
    if (link !== undefined) await symlink(link, path);
    else if (content !== undefined) await writeFile(path, content, { encoding: "base64", mode });
    else await mkdir(path, { recursive: true });
  }
}
