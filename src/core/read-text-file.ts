import { isUtf8 } from "node:buffer";
import { readFile, stat } from "node:fs/promises";
import { codeOf, messageOf, UserError } from "./errors.ts";

/** Reads a user's file as text: UTF-8 or UTF-16, with or without a byte order mark, or else Latin-1. */
export async function readTextFile(file: string, limitMb: number): Promise<string> {
  try {
    if ((await stat(file)).size > limitMb * 2 ** 20) {
      throw new UserError("file-too-large", `${file} is larger than ${limitMb} MB.`, "Split it, or name another file.");
    }
    return decodeText(await readFile(file));
  } catch (error) {
    throw error instanceof UserError ? error : unreadable(file, error);
  }
}

export function unreadable(file: string, error: unknown): UserError {
  const causes: Record<string, string> = { ENOENT: "there is no such file", EISDIR: "it is a folder" };
  const cause = causes[codeOf(error) ?? ""] ?? messageOf(error);
  return new UserError("unreadable-file", `Cannot read ${file}: ${cause}.`, "Check the path.");
}

export function decodeText(bytes: Buffer): string {
  const [first, second] = bytes;
  if ((first === 0xff && second === 0xfe) || (first && second === 0)) return new TextDecoder("utf-16le").decode(bytes);
  if ((first === 0xfe && second === 0xff) || (first === 0 && second)) return new TextDecoder("utf-16be").decode(bytes);
  return isUtf8(bytes) ? new TextDecoder().decode(bytes) : bytes.toString("latin1");
}
