import { deflateSync, inflateSync } from "node:zlib";
import { hashOfTask, type Task } from "../domain/task.ts";

const PLAIN_BYTES = 48 * 2 ** 20;

/**
 * Holds the keys of one list of tasks. The names of a large set's tests would fill the memory, so past a size each key
 * is kept compressed, and is unpacked when it is read.
 */
export class KeyCache {
  private bytes = 0;
  private latest: { packed: Buffer; key: unknown } | undefined;

  constructor(private readonly plainBytes = PLAIN_BYTES) {}

  /** The same task. `size` is about that of its JSON, and `hash` its hash if that is known. */
  keep(task: Task, size: number, hash?: string): Task {
    const known = hashOfTask(task, hash);
    this.bytes += size;
    if (this.bytes <= this.plainBytes || task.key === undefined) return task;
    // zlib hands back a slice of a far larger buffer.
    const packed = Buffer.from(deflateSync(JSON.stringify(task.key), { level: 1 }));
    const kept = Object.defineProperty({ ...task }, "key", { enumerable: true, get: () => this.unpack(packed) });
    hashOfTask(kept, known);
    return kept;
  }

  private unpack(packed: Buffer): unknown {
    if (this.latest?.packed !== packed) this.latest = { packed, key: JSON.parse(`${inflateSync(packed)}`) };
    return this.latest.key;
  }
}
