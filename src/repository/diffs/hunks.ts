export interface Hunk {
  /** For an empty side, the line after which the other side's lines stand. */
  oldStart: number;
  oldCount: number;
  newStart: number;
  newCount: number;
  /** Each line starts with "+", "-" or a space. */
  lines: string[];
}

/** Lines that were removed and added at one place, with no context. */
export interface Edit {
  /** The line at which it starts on each side, also where that side is empty. */
  oldLine: number;
  newLine: number;
  removed: string[];
  added: string[];
}

const HUNK_HEADER = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/;

/**
 * Splits text into hunks. `parsePatch` cannot do this, because it refuses a hunk whose header miscounts its lines.
 * Forges cut a hunk off at the line of a comment, and models often miscount.
 */
export function parseHunks(text: string): Hunk[] {
  const hunks: Hunk[] = [];
  for (const line of text.split("\n")) {
    const [header, oldStart, oldCount = 1, newStart, newCount = 1] = HUNK_HEADER.exec(line) ?? [];
    if (header) {
      hunks.push({
        oldStart: Number(oldStart),
        oldCount: Number(oldCount),
        newStart: Number(newStart),
        newCount: Number(newCount),
        lines: [],
      });
    } else if (!line.startsWith("\\")) {
      hunks.at(-1)?.lines.push(line || " ");
    }
  }
  return hunks;
}

export function editsIn(hunks: Hunk[]): Edit[] {
  const edits: Edit[] = [];
  for (const { oldStart, oldCount, newStart, newCount, lines } of hunks) {
    let oldLine = oldCount ? oldStart : oldStart + 1;
    let newLine = newCount ? newStart : newStart + 1;
    let edit: Edit | undefined;
    for (const line of lines) {
      const isAdded = line.startsWith("+");
      const isRemoved = line.startsWith("-");
      if (!isAdded && !isRemoved) {
        edit = undefined;
      } else if (!edit) {
        edit = { oldLine, newLine, removed: [], added: [] };
        edits.push(edit);
      }
      if (isAdded) edit?.added.push(line.slice(1));
      else oldLine++;
      if (isRemoved) edit?.removed.push(line.slice(1));
      else newLine++;
    }
  }
  return edits;
}

/** Where a line stands after the edits. A rewritten line maps to its replacement, and a removed one to where it was. */
export function lineAfter(edits: Edit[], line: number): { line: number; isKept: boolean } {
  const edit = edits.findLast(({ oldLine }) => oldLine <= line);
  if (!edit) return { line, isKept: true };
  const { oldLine, newLine, removed, added } = edit;
  const offset = line - oldLine;
  return offset >= removed.length
    ? { line: newLine + offset - removed.length + added.length, isKept: true }
    : { line: newLine + Math.max(0, Math.min(offset, added.length - 1)), isKept: false };
}

export function reversed(edits: Edit[]): Edit[] {
  return edits.map((edit) => ({
    oldLine: edit.newLine,
    newLine: edit.oldLine,
    removed: edit.added,
    added: edit.removed,
  }));
}
