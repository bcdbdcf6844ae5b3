import { createHash } from "node:crypto";
import { z } from "zod";

export const Hash = z.string().regex(/^[0-9a-f]{64}$/);
export const CommitId = z.string().regex(/^[0-9a-f]{40}([0-9a-f]{24})?$/);
/** A public set may pin a commit by the start of its hash. */
export const CommitPrefix = z.string().regex(/^[0-9a-f]{7,64}$/);

export function hashBytes(bytes: Uint8Array | string): string {
  return createHash("sha256").update(bytes).digest("hex");
}

/** Hashes JSON data. The order of an object's keys does not matter. */
export function hashData(data: unknown): string {
  return hashBytes(JSON.stringify(data, sortKeys));
}

function sortKeys(_key: string, value: unknown): unknown {
  if (value === null || typeof value !== "object" || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}
