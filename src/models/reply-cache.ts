import { mkdir, readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { z } from "zod";
import { hashData } from "../common/hash.ts";
import { parseJson } from "../common/json.ts";
import { isDiskFull } from "../domain/errors.ts";
import { Usage } from "../domain/usage.ts";
import { writeAtomically } from "../system/scratch.ts";

const CachedReply = z.object({
  value: z.unknown(),
  usage: z.array(Usage),
  seconds: z.number().optional(),
  /** The round of `--fresh` that asked for it. */
  round: z.string().optional(),
});
export type CachedReply = z.infer<typeof CachedReply>;

export type Replies = Pick<ReplyCache, "get" | "put">;

/** Replies that were paid for, one file each. A file that is damaged counts as missing. */
export class ReplyCache {
  constructor(private readonly folder: string) {}

  async get(key: unknown): Promise<CachedReply | undefined> {
    return CachedReply.safeParse(parseJson(await readFile(this.file(key), "utf8").catch(() => ""))).data;
  }

  /** A reply that cannot be saved was still paid for, and is still used. */
  async put(key: unknown, entry: CachedReply): Promise<void> {
    const file = this.file(key);
    try {
      await mkdir(dirname(file), { recursive: true, mode: 0o700 });
      await writeAtomically(file, JSON.stringify(entry));
    } catch (error) {
      if (isDiskFull(error)) throw error;
    }
  }

  private file(key: unknown): string {
    const hash = hashData(key);
    return join(this.folder, hash.slice(0, 2), `${hash.slice(2)}.json`);
  }
}
