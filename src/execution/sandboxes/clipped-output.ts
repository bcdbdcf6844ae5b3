const KEPT_BYTES = 96 * 1024;

/** Keeps the start and the end of a stream of any length. It is decoded once, so no character is split. */
export class ClippedOutput {
  bytes = 0;
  private head = Buffer.alloc(0);
  private tail: Buffer[] = [];
  private tailBytes = 0;

  add(chunk: Buffer): void {
    this.bytes += chunk.length;
    const room = Math.max(0, KEPT_BYTES - this.head.length);
    if (room > 0) this.head = Buffer.concat([this.head, chunk.subarray(0, room)]);
    this.tail.push(chunk.subarray(room));
    this.tailBytes += Math.max(0, chunk.length - room);
    if (this.tailBytes > 4 * KEPT_BYTES) {
      this.tail = [Buffer.concat(this.tail).subarray(-KEPT_BYTES)];
      this.tailBytes = KEPT_BYTES;
    }
  }

  toString(): string {
    const tail = Buffer.concat(this.tail).subarray(-KEPT_BYTES);
    const cut = this.bytes - this.head.length - tail.length;
    return cut === 0 ? Buffer.concat([this.head, tail]).toString() : `${this.head}\n[${cut} bytes cut]\n${tail}`;
  }
}
