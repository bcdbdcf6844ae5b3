import { BYTES_PER_TOKEN } from "../../../models/relay/tally.ts";
import { editsIn, type Hunk } from "../../../repository/diffs/parse-diff.ts";
import { quoted } from "../../../settings/protocol.ts";

const AROUND_AN_EDIT = 15;

/** A file with a number before each line. With `hunks`, it has only the lines around their edits. */
export function showFile(path: string, text: string, hunks?: Hunk[]): string {
  const edits = hunks && editsIn(hunks);
  const isShown = (line: number) =>
    edits?.some(
      ({ oldLine, removed }) => oldLine - AROUND_AN_EDIT <= line && line < oldLine + removed.length + AROUND_AN_EDIT,
    ) ?? true;
  const lines = text
    .replace(/\r?\n$/, "")
    .split(/\r?\n/)
    .flatMap((line, at) => (isShown(at + 1) ? `${at + 1} ${line}` : at === 0 || isShown(at) ? "..." : []));
  return quoted("file", [path, ...lines].join("\n").toWellFormed());
}

/** Whole files in the order given. One that does not fit is passed over, and later ones are still tried. */
export function fitting<File extends { text: string }>(files: File[], tokens: number, rest: string): File[] {
  let left = tokens * BYTES_PER_TOKEN - Buffer.byteLength(rest);
  return files.filter(({ text }) => {
    const size = Buffer.byteLength(text) + 2;
    if (size > left) return false;
    left -= size;
    return true;
  });
}
