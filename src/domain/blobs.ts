/** Bytes kept under their hash: patches, logs, lock files and transcripts. */
export interface Blobs {
  put(bytes: Uint8Array | string): Promise<string>;
  get(hash: string): Promise<Buffer>;
}
