import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../domain/errors.ts";
import type { Complaint } from "./complaint.ts";

const isFolder = (path: string) => statSync(path, { throwIfNoEntry: false })?.isDirectory();

/** The file itself, or the JSON Lines files of a folder. */
export function rowFiles(path: string, { code, next }: Complaint, subfolders: string[] = []): string[] {
  const files = isFolder(path) ? filesIn(path, subfolders) : [path];
  if (files.length === 0) throw new UserError(code, `${path} holds no .jsonl file.`, next);
  return files;
}

export function hasRowFiles(folder: string, subfolders: string[]): boolean {
  return filesIn(folder, subfolders).length > 0;
}

/** The files of the first subfolder that has any. The folder itself comes last, since it may hold other data beside them. */
function filesIn(root: string, subfolders: string[]): string[] {
  const folders = [...subfolders, ""].map((name) => join(root, name)).filter(isFolder);
  for (const folder of folders) {
    const names = readdirSync(folder).filter((name) => /^[^.].*\.jsonl$/i.test(name));
    if (names.length > 0) return names.sort().map((name) => join(folder, name));
  }
  return [];
}
