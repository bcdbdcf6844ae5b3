import { createHash } from "node:crypto";
import { createReadStream, createWriteStream, existsSync } from "node:fs";
import { basename, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { codeOf, Fault, messageOf } from "../domain/errors.ts";
import { follow } from "../system/http.ts";
import { fillOnce, removeTree } from "../system/scratch.ts";

/** A file at a URL, with the size and the hash that it must have. */
export interface Pinned {
  url: string;
  bytes: number;
  sha256: string;
  headers?: Record<string, string>;
}

/** Brings a file into the cache once, and returns its path. Only one with the pinned hash is kept or used. */
export async function download(
  { url, bytes, sha256, headers = {} }: Pinned,
  cache: string,
  signal?: AbortSignal,
): Promise<string> {
  const name = basename(new URL(url).pathname);
  const failed = (why: string) =>
    new Fault("download-failed", `Cannot download ${url}: ${why}.`, {
      next: "Try again, or get the file another way and give its path to import.",
    });
  const folder = join(cache, "downloads", sha256.slice(0, 24));
  if (existsSync(folder) && (await hashOfFile(join(folder, name))) !== sha256) await removeTree(folder);
  await fillOnce(folder, async (partial) => {
    const hash = createHash("sha256");
    try {
      const { status, body } = await follow(url, { headers, signal });
      if (status !== 200 || !body) throw failed(`the server answered with status ${status}`);
      const checked = async function* () {
        let length = 0;
        for await (const chunk of body as AsyncIterable<Uint8Array>) {
          length += chunk.length;
          if (length > bytes) throw failed("it is larger than the pinned copy");
          hash.update(chunk);
          yield chunk;
        }
      };
      await pipeline(checked, createWriteStream(join(partial, name)));
    } catch (error) {
      if (error instanceof Fault || signal?.aborted || codeOf(error) === "ENOSPC") throw error;
      throw failed(messageOf((error as Error).cause ?? error));
    }
    if (hash.digest("hex") !== sha256) throw failed("it differs from the pinned copy");
  });
  return join(folder, name);
}

/** Undefined if it cannot be read. */
async function hashOfFile(file: string): Promise<string | undefined> {
  const hash = createHash("sha256");
  try {
    for await (const chunk of createReadStream(file)) hash.update(chunk);
    return hash.digest("hex");
  } catch {
    return undefined;
  }
}
