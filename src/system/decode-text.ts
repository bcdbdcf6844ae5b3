import { isUtf8 } from "node:buffer";
import { getBOMEncoding, legacyHookDecode } from "@exodus/bytes/encoding-lite.js";

/** Decodes a user's file: UTF-8 or UTF-16, with or without a byte order mark, or else Windows-1252 line by line. */
export function decodeUserFile(bytes: Buffer): string {
  const encoding = getBOMEncoding(bytes) ?? unmarkedEncoding(bytes);
  if (encoding !== "utf-8" || isUtf8(bytes)) return legacyHookDecode(bytes, encoding);
  // One stray byte in a test log must not garble the test names on its other lines.
  return bytes.toString("latin1").split("\n").map(decodeLine).join("\n");
}

/** In UTF-16, an ASCII character at the start has a null byte. */
function unmarkedEncoding(bytes: Buffer): string {
  if (bytes[0] && bytes[1] === 0) return "utf-16le";
  if (bytes[0] === 0 && bytes[1]) return "utf-16be";
  return "utf-8";
}

/** Decodes a line of a user's file. `raw` has one character for each byte. */
export function decodeLine(raw: string): string {
  const bytes = Buffer.from(raw, "latin1");
  return legacyHookDecode(bytes, isUtf8(bytes) ? "utf-8" : "windows-1252");
}

/** Decodes a repository's file: by its byte order mark, as UTF-8, or else as Latin-1. Binary files keep their null bytes. */
export function decodeBlob(bytes: Buffer): string {
  return isUtf8(bytes) || getBOMEncoding(bytes) ? legacyHookDecode(bytes) : bytes.toString("latin1");
}
