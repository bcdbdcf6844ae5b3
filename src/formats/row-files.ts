import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../domain/errors.ts";
import type { Complaint } from "./json-rows.ts";

/** Where sets keep their files. The folder itself comes last, since it may hold other data beside them. */
const INSIDE = ["Benchmark", "reference", "questions", ""];

const isFolder = (path: string) => statSync(path, { throwIfNoEntry: false })?.isDirectory();

/** The file, or the JSON Lines files of a folder. */
export function rowFiles(path: string, { code, next }: Complaint, inside = INSIDE): string[] {
  const files = isFolder(path) ? filesIn(path, inside) : [path];
  if (files.length === 0) throw new UserError(code, `${path} holds no .jsonl file.`, next);
  return files;
}

export function hasRowFiles(folder: string): boolean {
  return filesIn(folder, INSIDE).length > 0;
}

function filesIn(folder: string, inside: string[]): string[] {
  const own = (one: string) =>
    readdirSync(one)
      .filter((name) => /^[^.].*\.jsonl$/i.test(name))
      .sort()
      .map((name) => join(one, name));
  return (
    inside
      .map((name) => join(folder, name))
      .filter(isFolder)
      .map(own)
      .find((files) => files.length > 0) ?? []
  );
}
