import { isUtf8 } from "node:buffer";
import { decodeText } from "../../../core/read-text-file.ts";
import type { GitOptions } from "../../git.ts";
import { readBlobs } from "../../trees/read-blobs.ts";
import { dialectOf, isManifest } from "../languages/languages.ts";
import { emptyOutline, FILE, type Outline } from "../outline/outline.ts";
import { readOutline } from "../outline/read-outline.ts";
import { functionCuts } from "../search/chunks.ts";
import { asName, termsOfWord, WORD } from "../search/terms.ts";
import { type Arrays, BlobRecord } from "./blob-record.ts";
import { isLeftOutText } from "./left-out.ts";

/** Blobs to index. Of a path, only the sort of file that it names matters. */
export interface Batch {
  options: GitOptions;
  blobs: { id: string; path: string }[];
}

const LINE_BITS = 2 ** 21;
const EMPTY = new Uint32Array();

/** The encoded record of each blob, in order. */
export async function indexBatch({ options, blobs }: Batch): Promise<Uint8Array[]> {
  const contents = await readBlobs(
    options,
    blobs.map(({ id }) => id),
  );
  const records: Uint8Array[] = [];
  for (const [index, { path }] of blobs.entries()) records.push(await indexBlob(path, contents[index] as Buffer));
  return records;
}

/** Text has no null byte, unless a mark says that it is UTF-16. */
export function blobText(bytes: Buffer): string {
  const isMarked = bytes.length >= 2 && [0xfeff, 0xfffe].includes(bytes.readUInt16LE());
  return isMarked ? decodeText(bytes) : bytes.toString(isUtf8(bytes) ? "utf8" : "latin1").replace(/^\uFEFF/, "");
}

export function linesIn(text: string): string[] {
  return text === "" ? [] : text.replace(/\n$/, "").split("\n");
}

export async function indexBlob(path: string, bytes: Buffer): Promise<Buffer> {
  // An empty file can make its folder a package, so it has a line.
  const text = blobText(bytes) || "\n";
  const lines = linesIn(text);
  if (isLeftOutText(text, lines.length, dialectOf(path) !== undefined))
    return BlobRecord.encode(
      { terms: EMPTY, starts: EMPTY, lines: EMPTY, lengths: EMPTY, cuts: EMPTY },
      emptyOutline(),
    );
  const outline = { ...(await readOutline(path, text)), ...(isManifest(path) && { manifest: text }) };
  return BlobRecord.encode({ ...invert(lines, outline), cuts: functionCuts(lines, outline) }, outline);
}

/** Each occurrence is one number, its term and then its line, so that one sort orders both. */
function invert(lines: string[], { definitions, bindings }: Outline): Omit<Arrays, "cuts"> {
  const found: number[] = [];
  const lengths = new Uint32Array(lines.length + 1);
  for (let line = 0; line < lines.length; line++) {
    for (const word of (lines[line] as string).match(WORD) ?? [])
      for (const term of termsOfWord(word)) found.push(term * LINE_BITS + line);
    lengths[line + 1] = found.length;
  }
  const addName = (name: string, line: number) => {
    for (const word of name.match(WORD) ?? [])
      for (const term of termsOfWord(word)) found.push(asName(term) * LINE_BITS + line - 1);
  };
  for (const { name, line } of definitions) addName(name, line);
  for (const { name, scope, module } of bindings) {
    const holder = definitions[scope];
    if (module === undefined && (scope === FILE || holder?.kind === "class")) addName(name, holder?.line ?? 1);
  }

  const sorted = new Float64Array(found).sort();
  const [terms, starts, places] = [[] as number[], [] as number[], new Uint32Array(sorted.length)];
  for (let index = 0, last = -1; index < sorted.length; index++) {
    const term = Math.floor((sorted[index] as number) / LINE_BITS);
    places[index] = (sorted[index] as number) - term * LINE_BITS;
    if (term !== last) starts[terms.push(term) - 1] = index;
    last = term;
  }
  return { terms: new Uint32Array(terms), starts: new Uint32Array([...starts, sorted.length]), lines: places, lengths };
}
