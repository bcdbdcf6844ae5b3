import { BYTES_PER_TOKEN } from "../../../models/relay/tally.ts";
import { editsIn, type Hunk } from "../../../repository/diffs/hunks.ts";
import { quoted } from "../../../settings/prompts.ts";

const CONTEXT_LINES = 15;

/** A file with a number before each line. With `hunks`, it has only the lines around their edits. */
export function showFile(path: string, text: string, hunks?: Hunk[]): string {
  const edits = hunks && editsIn(hunks);
  const isShown = (line: number) =>
    edits?.some(
      ({ oldLine, removed }) => oldLine - CONTEXT_LINES <= line && line < oldLine + removed.length + CONTEXT_LINES,
    ) ?? true;
  const lines = text
    .replace(/\r?\n$/, "")
    .split(/\r?\n/)
    .flatMap((line, index) => {
      if (isShown(index + 1)) return `${index + 1} ${line}`;
      const startsGap = index === 0 || isShown(index);
      return startsGap ? "..." : [];
    });
  return quoted("file", [path, ...lines].join("\n").toWellFormed());
}

/** Whole files in the order given. One that does not fit is passed over, and later ones are still tried. */
export function filesWithinBudget<File extends { text: string }>(
  files: File[],
  tokens: number,
  restOfPrompt: string,
): File[] {
  let left = tokens * BYTES_PER_TOKEN - Buffer.byteLength(restOfPrompt);
  return files.filter(({ text }) => {
    const size = Buffer.byteLength(text) + 2;
    if (size > left) return false;
    left -= size;
    return true;
  });
}
