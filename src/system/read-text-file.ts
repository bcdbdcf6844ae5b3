import { readFile, stat } from "node:fs/promises";
import { codeOf, messageOf, UserError } from "../domain/errors.ts";
import { decodeUserFile } from "./decode-text.ts";

/** Reads a user's file as text. An error names the file and the cause. */
export async function readTextFile(file: string, limitMb: number): Promise<string> {
  try {
    if ((await stat(file)).size > limitMb * 2 ** 20) {
      throw new UserError("file-too-large", `${file} is larger than ${limitMb} MB.`, "Split it, or name another file.");
    }
    return decodeUserFile(await readFile(file));
  } catch (error) {
    throw error instanceof UserError ? error : unreadable(file, error);
  }
}

export function unreadable(file: string, error: unknown): UserError {
  const causes: Record<string, string> = { ENOENT: "there is no such file", EISDIR: "it is a folder" };
  const cause = causes[codeOf(error) ?? ""] ?? messageOf(error);
  return new UserError("unreadable-file", `Cannot read ${file}: ${cause}.`, "Check the path.");
}
