import { decodeBlob } from "../../../system/decode-text.ts";
import type { GitOptions } from "../../git.ts";
import { readBlobs } from "../../trees/read-blobs.ts";
import { dialectOf, isManifest } from "../languages/languages.ts";
import { emptyOutline } from "../outline/outline.ts";
import { readOutline } from "../outline/read-outline.ts";
import { functionCuts } from "../search/chunks.ts";
import { BlobRecord } from "./blob-record.ts";
import { invert } from "./invert.ts";
import { isLeftOutText } from "./left-out.ts";

/** Blobs to index. A path is used only to tell the type of the file. */
export interface BlobBatch {
  options: GitOptions;
  blobs: { id: string; path: string }[];
}

const EMPTY = new Uint32Array();

/** The encoded record of each blob, in order. */
export async function indexBatch({ options, blobs }: BlobBatch): Promise<Uint8Array[]> {
  const contents = await readBlobs(
    options,
    blobs.map(({ id }) => id),
  );
  const records: Uint8Array[] = [];
  for (const [index, { path }] of blobs.entries()) records.push(await indexBlob(path, contents[index] as Buffer));
  return records;
}

export function linesIn(text: string): string[] {
  return text === "" ? [] : text.replace(/\n$/, "").split("\n");
}

export async function indexBlob(path: string, bytes: Buffer): Promise<Buffer> {
  // An empty file can make its folder a package, so it has a line.
  const text = decodeBlob(bytes) || "\n";
  const lines = linesIn(text);
  if (isLeftOutText(text, lines.length, dialectOf(path) !== undefined))
    return BlobRecord.encode(
      { terms: EMPTY, starts: EMPTY, lines: EMPTY, lengths: EMPTY, cuts: EMPTY },
      emptyOutline(),
    );
  const outline = { ...(await readOutline(path, text)), ...(isManifest(path) && { manifest: text }) };
  return BlobRecord.encode({ ...invert(lines, outline), cuts: functionCuts(lines, outline) }, outline);
}
