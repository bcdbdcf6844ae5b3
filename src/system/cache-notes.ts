import { mkdir, readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import type { z } from "zod";
import { hashData } from "../common/hash.ts";
import { parseJson } from "../common/json.ts";
import { KeyLocks } from "./key-locks.ts";
import { writeAtomically } from "./scratch.ts";

/**
 * Small records in the cache, through which jobs spare each other work, whatever process they run in.
 * A key is any JSON value. A note that is lost or damaged reads as missing, and costs only that work.
 */
export class CacheNotes<Note> {
  private readonly folder: string;
  private readonly locks: KeyLocks;

  constructor(
    cache: string,
    topic: string,
    private readonly schema: z.ZodType<Note>,
    private readonly signal?: AbortSignal,
  ) {
    this.folder = join(cache, "notes", topic);
    this.locks = new KeyLocks(`${this.folder}-locks`);
  }

  async read(key: unknown): Promise<Note | undefined> {
    const text = await readFile(this.fileOf(key), "utf8").catch(() => "");
    return this.schema.safeParse(parseJson(text)).data;
  }

  async write(key: unknown, note: Note): Promise<void> {
    await mkdir(this.folder, { recursive: true });
    await writeAtomically(this.fileOf(key), JSON.stringify(note));
  }

  remove(key: unknown): Promise<void> {
    return rm(this.fileOf(key), { force: true });
  }

  /** Waits until no other job is working out this note. */
  lock(key: unknown): Promise<Disposable> {
    return this.locks.acquire(hashData(key), { signal: this.signal });
  }

  private fileOf(key: unknown): string {
    return join(this.folder, hashData(key).slice(0, 32));
  }
}
