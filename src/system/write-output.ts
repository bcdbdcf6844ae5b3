import { accessSync, constants, createWriteStream, existsSync, statSync } from "node:fs";
import { mkdir, rename, rm } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import { codeOf, messageOf, UserError } from "../domain/errors.ts";

/** Replaces a file atomically. A device or a pipe is written directly. */
export async function writeOutput(
  file: string,
  text: Iterable<string | Buffer> | AsyncIterable<string | Buffer>,
): Promise<void> {
  let partial = "";
  try {
    const stats = statSync(file, { throwIfNoEntry: false });
    await mkdir(dirname(file), { recursive: true });
    if (!stats || stats.isFile() || stats.isDirectory()) partial = `${file}.${process.pid}.partial`;
    await pipeline(text, createWriteStream(partial || file));
    if (partial) await rename(partial, file);
  } catch (error) {
    if (partial) await rm(partial, { force: true }).catch(() => {});
    if (!codeOf(error)?.startsWith("E")) throw error;
    throw unwritable(file, messageOf(error));
  }
}

export function requireWritable(file: string): void {
  let folder = dirname(resolve(file));
  while (!existsSync(folder)) folder = dirname(folder);
  try {
    accessSync(`${folder}/`, constants.W_OK);
  } catch (error) {
    throw unwritable(file, messageOf(error));
  }
}

export function unwritable(file: string, why: string): UserError {
  return new UserError("unwritable-file", `Cannot write ${file}: ${why}`, "Name a place that you can write to.");
}
