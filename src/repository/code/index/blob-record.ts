import { crc32 } from "node:zlib";
import type { Outline } from "../outline/outline.ts";

/** The arrays of a record, all of 32-bit numbers. */
export interface Arrays {
  /** The hashes of the file's terms, in order. */
  terms: Uint32Array;
  /** For each term, and once more, where its lines start in `lines`. */
  starts: Uint32Array;
  /** One for each time that a term occurs, from 0. */
  lines: Uint32Array;
  /** For each line, and once more, how many terms stand before it. */
  lengths: Uint32Array;
  /** The first line of each function chunk, from 0, and then the number of lines. */
  cuts: Uint32Array;
}

const ORDER = ["terms", "starts", "lines", "lengths", "cuts"] as const;
/** A checksum of all that follows it, and the length of each array. */
const HEADER = 1 + ORDER.length;

/** All that the index keeps of one blob. It is read in place, and its outline only when that is needed. */
export class BlobRecord {
  private parsed: Outline | undefined;

  private constructor(
    readonly arrays: Arrays,
    private readonly json: Buffer,
  ) {}

  static encode(arrays: Arrays, outline: Outline): Buffer {
    const header = Uint32Array.from([0, ...ORDER.map((name) => arrays[name].length)]);
    const parts = [header, ...ORDER.map((name) => arrays[name])].map(
      ({ buffer, byteOffset, byteLength }) => new Uint8Array(buffer, byteOffset, byteLength),
    );
    const bytes = Buffer.concat([...parts, Buffer.from(JSON.stringify(outline))]);
    bytes.writeUInt32LE(crc32(bytes.subarray(4)));
    return bytes;
  }

  /** Undefined if it is damaged. */
  static decode(encoded: Uint8Array): BlobRecord | undefined {
    const aligned = encoded.byteOffset % 4 === 0 ? encoded : new Uint8Array(encoded);
    const bytes = Buffer.from(aligned.buffer, aligned.byteOffset, aligned.byteLength);
    if (bytes.length < 4 * HEADER || bytes.readUInt32LE() !== crc32(bytes.subarray(4))) return undefined;
    const words = new Uint32Array(bytes.buffer, bytes.byteOffset, bytes.length >> 2);
    let end = HEADER;
    const arrays = ORDER.map((name, index) => {
      const start = end;
      end += words[index + 1] as number;
      return [name, words.subarray(start, end)];
    });
    return new BlobRecord(Object.fromEntries(arrays), bytes.subarray(4 * end));
  }

  /** A record with no lines stands for a file that is left out. */
  get lineCount(): number {
    return Math.max(0, this.arrays.lengths.length - 1);
  }

  get outline(): Outline {
    this.parsed ??= JSON.parse(this.json.toString()) as Outline;
    return this.parsed;
  }

  has(term: number): boolean {
    return this.find(term) >= 0;
  }

  /** A term's place in `terms`, or -1. */
  find(term: number): number {
    const { terms } = this.arrays;
    let low = 0;
    for (let high = terms.length; low < high; ) {
      const middle = (low + high) >>> 1;
      if ((terms[middle] as number) < term) low = middle + 1;
      else high = middle;
    }
    return low < terms.length && terms[low] === term ? low : -1;
  }
}
