import { createHash } from "node:crypto";
import { createReadStream, statSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { inflateSync } from "node:zlib";
import { entriesOf } from "../../system/host-paths.ts";

export type ObjectFormat = "sha1" | "sha256";

const PACK_FILE = /^pack-[0-9a-f]+\.(pack|idx)$/;
const FANOUT = /^[0-9a-f]{2}$/;
const LOOSE_FILE = /^[0-9a-f]{38,62}$/;

export const idBytes = (format: ObjectFormat) => (format === "sha1" ? 20 : 32);
export const indexOf = (pack: string) => pack.replace(/\.pack$/, ".idx");
export const packOf = (index: string) => index.replace(/\.idx$/, ".pack");
export const isLoose = (path: string) => !path.startsWith("pack/");

/**
 * The packs, indexes and loose objects under `objects`, each with a stamp that damage is likely to change.
 * Git renews the times of packs and loose objects that it reuses, so their stamp is only their size.
 */
export function objectFiles(objects: string): Record<string, string> {
  const stamps: Record<string, string> = {};
  for (const folder of entriesOf(objects)) {
    const name = basename(folder);
    if (name !== "pack" && !FANOUT.test(name)) continue;
    for (const file of entriesOf(folder)) {
      if (!(name === "pack" ? PACK_FILE : LOOSE_FILE).test(basename(file))) continue;
      const stats = statSync(file, { throwIfNoEntry: false });
      if (!stats) continue;
      stamps[`${name}/${basename(file)}`] = file.endsWith(".idx") ? `${stats.size} ${stats.mtimeMs}` : `${stats.size}`;
    }
  }
  return stamps;
}

/** Whether a file's content has the hash that its name or its last bytes give. */
export async function isIntact(objects: string, path: string, format: ObjectFormat): Promise<boolean> {
  const file = join(objects, path);
  const hash = createHash(format);
  try {
    if (isLoose(path)) return hash.update(inflateSync(await readFile(file))).digest("hex") === path.replace("/", "");
    const end = statSync(file).size - idBytes(format);
    if (end <= 0) return false;
    for await (const chunk of createReadStream(file, { end: end - 1, highWaterMark: 2 ** 20 })) hash.update(chunk);
    const trailer: Buffer[] = await createReadStream(file, { start: end }).toArray();
    return hash.digest().equals(Buffer.concat(trailer));
  } catch {
    return false;
  }
}
