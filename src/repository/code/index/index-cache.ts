import { randomUUID } from "node:crypto";
import { mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** Raised when a blob would get another record. */
const FORMAT = "2";

/** The index's files, one for each blob and use. They are many and small, which is quickest without the thread pool. */
export class IndexCache {
  private readonly made = new Set<string>();

  constructor(private readonly folder: string) {}

  get(key: string): Buffer | undefined {
    try {
      return readFileSync(this.fileOf(key));
    } catch {
      return undefined;
    }
  }

  put(key: string, bytes: Uint8Array): void {
    const file = this.fileOf(key);
    if (!this.made.has(dirname(file))) mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    this.made.add(dirname(file));
    const partial = `${file}.${randomUUID()}`;
    writeFileSync(partial, bytes);
    renameSync(partial, file);
  }

  private fileOf(key: string): string {
    return join(this.folder, FORMAT, key.slice(0, 2), key.slice(2));
  }
}
