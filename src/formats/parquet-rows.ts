import { open } from "node:fs/promises";
import { brotliDecompressSync, gunzipSync } from "node:zlib";
import { messageOf, UserError } from "../domain/errors.ts";
import type { Complaint, Row } from "./json-rows.ts";

/** Looks at the first bytes of the file, and not at its name. */
export async function isParquet(file: string): Promise<boolean> {
  try {
    await using handle = await open(file);
    if (!(await handle.stat()).isFile()) return false;
    const { buffer } = await handle.read(Buffer.alloc(4), 0, 4, 0);
    return buffer.toString() === "PAR1";
  } catch {
    return false;
  }
}

/** The rows as JSON would hold them, read one group at a time. */
export async function* parquetRows(path: string, { code, next }: Complaint): AsyncGenerator<Row> {
  const [parquet, zstd] = await Promise.all([import("hyparquet"), import("fzstd")]);
  const compressors = {
    GZIP: (bytes: Uint8Array) => new Uint8Array(gunzipSync(bytes)),
    BROTLI: (bytes: Uint8Array) => new Uint8Array(brotliDecompressSync(bytes)),
    ZSTD: (bytes: Uint8Array) => zstd.decompress(bytes),
  };
  const damaged = (error: unknown) =>
    Promise.reject(new UserError(code, `${path} is not a whole Parquet file: ${messageOf(error)}.`, next));
  const file = await parquet.asyncBufferFromFile(path);
  const metadata = await parquet.parquetMetadataAsync(file).catch(damaged);
  let done = 0;
  for (const group of metadata.row_groups) {
    const range = { rowStart: done, rowEnd: done + Number(group.num_rows) };
    const rows = await parquet.parquetReadObjects({ file, metadata, compressors, ...range }).catch(damaged);
    for (const row of rows) {
      const text = JSON.stringify(row, (_key, value) => (typeof value === "bigint" ? Number(value) : value));
      done++;
      yield { place: `row ${done}`, value: JSON.parse(text), text };
    }
  }
}
