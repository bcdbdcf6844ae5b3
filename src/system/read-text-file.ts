import { isUtf8 } from "node:buffer";
import { readFile, stat } from "node:fs/promises";
import { codeOf, messageOf, UserError } from "../domain/errors.ts";

/** Reads a user's file as text: UTF-8 or UTF-16, with or without a byte order mark, or else Windows-1252. */
export async function readTextFile(file: string, limitMb: number): Promise<string> {
  try {
    if ((await stat(file)).size > limitMb * 2 ** 20) {
      throw new UserError("file-too-large", `${file} is larger than ${limitMb} MB.`, "Split it, or name another file.");
    }
    return decoded(await readFile(file), byLines);
  } catch (error) {
    throw error instanceof UserError ? error : unreadable(file, error);
  }
}

export function unreadable(file: string, error: unknown): UserError {
  const causes: Record<string, string> = { ENOENT: "there is no such file", EISDIR: "it is a folder" };
  const cause = causes[codeOf(error) ?? ""] ?? messageOf(error);
  return new UserError("unreadable-file", `Cannot read ${file}: ${cause}.`, "Check the path.");
}

/** For a repository's files, where what is neither UTF-8 nor UTF-16 is Latin-1. */
export function decodeText(bytes: Buffer): string {
  return decoded(bytes, (raw) => raw);
}

function decoded(bytes: Buffer, otherwise: (raw: string) => string): string {
  const [first, second] = bytes;
  if ((first === 0xff && second === 0xfe) || (first && second === 0)) return new TextDecoder("utf-16le").decode(bytes);
  if ((first === 0xfe && second === 0xff) || (first === 0 && second)) return new TextDecoder("utf-16be").decode(bytes);
  return isUtf8(bytes) ? new TextDecoder().decode(bytes) : otherwise(bytes.toString("latin1"));
}

/** So that one stray byte does not garble the rest. */
const byLines = (raw: string) => raw.split("\n").map(decodeLine).join("\n");

/** Takes a line's bytes, one character each. */
export function decodeLine(raw: string): string {
  const bytes = Buffer.from(raw, "latin1");
  if (isUtf8(bytes)) return bytes.toString().replace(/^\uFEFF/, "");
  // Without `stream`, some versions of Node take this encoding for Latin-1, which has no curly quotes.
  return new TextDecoder("windows-1252").decode(bytes, { stream: true });
}
