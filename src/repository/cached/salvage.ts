import { createHash } from "node:crypto";
import { open, readFile } from "node:fs/promises";
import { crc32 } from "node:zlib";
import { git, tryGit } from "../git.ts";
import type { Repository } from "../repository.ts";
import type { ObjectFormat } from "./object-files.ts";

/** One object in a pack, as the pack's index lists it. */
export interface PackEntry {
  id: string;
  offset: number;
  crc: number;
}

/** The types of entry that hold a change to another object, which they name by its offset or by its id. */
const OFFSET_DELTA = 6;
const ID_DELTA = 7;
const MORE = 0x80;

/** In the order of the pack. */
export async function entriesIn(index: string, { options }: Repository, format: ObjectFormat): Promise<PackEntry[]> {
  const listed = await git(["show-index", `--object-format=${format}`], { ...options, input: await readFile(index) });
  const entries = [...`${listed}`.matchAll(/^(\d+) (\w+) \((\w+)\)$/gm)].map(([, offset, id = "", crc = ""]) => ({
    id,
    offset: Number(offset),
    crc: Number.parseInt(crc, 16),
  }));
  return entries.sort((a, b) => a.offset - b.offset);
}

/**
 * Copies the intact entries of a damaged pack into `target`, but for the objects that it `holds`.
 * Git alone would stop at the first damaged entry.
 */
export async function salvageEntries(
  pack: string,
  entries: PackEntry[],
  { target, holds, format }: { target: Repository; holds: Set<string>; format: ObjectFormat },
): Promise<void> {
  const idAt = new Map(entries.map(({ offset, id }) => [offset, id]));
  const intact: Buffer[] = [];
  const file = await open(pack);
  try {
    const { size } = await file.stat();
    for (const [position, { id, offset, crc }] of entries.entries()) {
      const end = Math.min(entries[position + 1]?.offset ?? size, size);
      if (holds.has(id) || end <= offset) continue;
      const { buffer } = await file.read(Buffer.alloc(end - offset), 0, end - offset, offset);
      const bytes = position === entries.length - 1 ? lastEntry(buffer, crc) : buffer;
      if (crc32(bytes) === crc) intact.push(withBaseById(bytes, (distance) => idAt.get(offset - distance)));
    }
  } finally {
    await file.close();
  }
  const header = Buffer.from("PACK\0\0\0\x02\0\0\0\0", "latin1");
  header.writeUInt32BE(intact.length, 8);
  const body = Buffer.concat([header, ...intact]);
  await unpack(Buffer.concat([body, createHash(format).update(body).digest()]), target);
}

/** Without an index, only the entries before the damage can be found. */
export async function salvageStart(pack: string, target: Repository): Promise<void> {
  await unpack(await readFile(pack).catch(() => Buffer.alloc(0)), target);
}

/** It fails where a delta's base is lost, but only after it has written every other object. */
async function unpack(input: Buffer, { options }: Repository): Promise<void> {
  await tryGit(["-c", "core.fsync=none", "unpack-objects", "-q", "-r"], { ...options, input });
}

/** Up to 32 bytes of the pack's checksum follow the last entry, depending on where the file was cut. */
function lastEntry(bytes: Buffer, crc: number): Buffer {
  for (let end = bytes.length; end > Math.max(0, bytes.length - 33); end--) {
    if (crc32(bytes.subarray(0, end)) === crc) return bytes.subarray(0, end);
  }
  return bytes;
}

/** An offset means nothing in another pack, so a delta that has one gets its base's id. See gitformat-pack(5). */
function withBaseById(entry: Buffer, idBefore: (distance: number) => string | undefined): Buffer {
  if (((entry.readUInt8(0) >> 4) & 7) !== OFFSET_DELTA) return entry;
  let at = 0;
  while (entry.readUInt8(at) & MORE) at++;
  const header = Buffer.from(entry.subarray(0, ++at));
  header.writeUInt8((header.readUInt8(0) & 0x8f) | (ID_DELTA << 4));
  let distance = entry.readUInt8(at) & ~MORE;
  while (entry.readUInt8(at) & MORE) distance = (distance + 1) * 128 + (entry.readUInt8(++at) & ~MORE);
  return Buffer.concat([header, Buffer.from(idBefore(distance) ?? "", "hex"), entry.subarray(at + 1)]);
}
