export interface Hunk {
  /** For an empty side, the line after which the other side's lines stand. */
  oldStart: number;
  oldCount: number;
  newStart: number;
  newCount: number;
  /** With their marks. */
  lines: string[];
}

export interface FileDiff {
  /** After the change, unless the file is removed. */
  path: string;
  oldPath: string;
  status: "added" | "removed" | "modified";
  hunks: Hunk[];
  /** The hunks as they were written, without the file's header. */
  text: string;
}

/** Lines that were taken out and put in at one place, with no context. */
export interface Edit {
  /** The line at which it starts on each side, also where that side is empty. */
  oldLine: number;
  newLine: number;
  removed: string[];
  added: string[];
}

const HUNK = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/;
const ESCAPES: Record<string, string> = { a: "\x07", b: "\b", t: "\t", n: "\n", v: "\v", f: "\f", r: "\r" };

/** A diff that git wrote, file by file. Only a line feed ends a line: a carriage return can stand inside one. */
export function diffSections(diff: string): string[] {
  return diff.split(/(?<=\n)(?=diff --git )/);
}

/** Reads a diff that git wrote. */
export function parseDiff(diff: string): FileDiff[] {
  return diffSections(diff)
    .filter((section) => section.startsWith("diff --git "))
    .map((section) => {
      const start = section.indexOf("\n@@ ") + 1 || section.length;
      const header = section.slice(0, start);
      const text = section.slice(start).replace(/\n$/, "");
      const field = (name: string) => new RegExp(`\n${name} ([^\n]*)`).exec(header)?.[1];
      // Without a rename, the header has the same name twice.
      const names = header.slice("diff --git ".length, header.indexOf("\n"));
      const usual = unquoted(names.slice(0, names.length >> 1)).slice(2);
      const from = field("rename from");
      const to = field("rename to");
      return {
        path: to ? unquoted(to) : usual,
        oldPath: from ? unquoted(from) : usual,
        status: field("new file") ? "added" : field("deleted file") ? "removed" : "modified",
        hunks: parseHunks(text),
        text,
      };
    });
}

export function parseHunks(text: string): Hunk[] {
  const hunks: Hunk[] = [];
  for (const line of text.split("\n")) {
    const [header, oldStart, oldCount = 1, newStart, newCount = 1] = HUNK.exec(line) ?? [];
    if (header) {
      const before = Number(oldStart);
      const after = Number(newStart);
      hunks.push({
        oldStart: before,
        oldCount: Number(oldCount),
        newStart: after,
        newCount: Number(newCount),
        lines: [],
      });
    } else if (!line.startsWith("\\")) hunks.at(-1)?.lines.push(line || " ");
  }
  return hunks;
}

export function editsIn(hunks: Hunk[]): Edit[] {
  const edits: Edit[] = [];
  for (const { oldStart, oldCount, newStart, newCount, lines } of hunks) {
    let oldLine = oldCount ? oldStart : oldStart + 1;
    let newLine = newCount ? newStart : newStart + 1;
    let open: Edit | undefined;
    for (const line of lines) {
      const isAdded = line.startsWith("+");
      const isRemoved = line.startsWith("-");
      if (isAdded || isRemoved) {
        open ??= edits[edits.push({ oldLine, newLine, removed: [], added: [] }) - 1] as Edit;
        (isAdded ? open.added : open.removed).push(line.slice(1));
      } else open = undefined;
      if (!isAdded) oldLine++;
      if (!isRemoved) newLine++;
    }
  }
  return edits;
}

/** Where a line stands after the edits. One that they rewrote goes to its counterpart, or to where it was. */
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

/** Undoes git's quoting of a path. */
export function unquoted(name: string): string {
  if (!name.startsWith('"')) return name;
  const bytes = Buffer.from(name.slice(1, -1))
    .toString("latin1")
    .replace(/\\([0-7]{3}|.)/g, (_all, code: string) =>
      code.length === 3 ? String.fromCharCode(Number.parseInt(code, 8)) : (ESCAPES[code] ?? code),
    );
  return Buffer.from(bytes, "latin1").toString();
}
