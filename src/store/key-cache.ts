import { deflateSync, inflateSync } from "node:zlib";
import { hashOfTask, type Task } from "../domain/task.ts";

const PLAIN_BYTES = 48 * 2 ** 20;

/**
 * Holds the keys of one list of tasks. The names of a large set's tests would fill the memory, so past a size each key
 * is kept compressed, and is decompressed when it is read.
 */
export class KeyCache {
  private bytes = 0;
  private latest: { compressed: Buffer; key: unknown } | undefined;

  constructor(private readonly plainBytes = PLAIN_BYTES) {}

  /** Returns an equal task, whose key may be compressed. `size` is roughly the length of its JSON. */
  keep(task: Task, size: number, hash?: string): Task {
    const known = hashOfTask(task, hash);
    this.bytes += size;
    if (this.bytes <= this.plainBytes || task.key === undefined) return task;
    // zlib hands back a slice of a far larger buffer.
    const compressed = Buffer.from(deflateSync(JSON.stringify(task.key), { level: 1 }));
    const kept = Object.defineProperty({ ...task }, "key", {
      enumerable: true,
      get: () => this.decompress(compressed),
    });
    hashOfTask(kept, known);
    return kept;
  }

  private decompress(compressed: Buffer): unknown {
    if (this.latest?.compressed !== compressed)
      this.latest = { compressed, key: JSON.parse(`${inflateSync(compressed)}`) };
    return this.latest.key;
  }
}
