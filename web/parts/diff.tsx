import { useState } from "preact/hooks";
import { groupBy } from "../../src/common/grouping.ts";
import type { LineNote } from "../../src/domain/block.ts";

interface Line {
  type: "file" | "hunk" | "added" | "removed" | "same";
  text: string;
  path: string;
  /** The line's number after the change. */
  number?: number;
}

const HEADER = /^(index |--- |\+\+\+ |(new|deleted) file mode|(old|new) mode|similarity |rename )/;

const PROSE = /\.(md|rst|txt|adoc)$/i;

/** A submitted patch may be malformed, and every line of it is shown. Code comes before prose. */
function linesOf(diff: string): Line[] {
  const lines: Line[] = [];
  let path = "";
  let nextNumber = 0;
  let isInHeader = false;
  for (const text of diff.replace(/\n$/, "").split("\n")) {
    const file = /^diff --git "?a\/.* "?b\/(.*?)"?$/.exec(text)?.[1];
    const hunk = /^@@ -\S+ \+(\d+)/.exec(text)?.[1];
    if (file !== undefined) {
      path = file;
      isInHeader = true;
      lines.push({ type: "file", text: file, path });
    } else if (hunk !== undefined) {
      nextNumber = Number(hunk);
      isInHeader = false;
      lines.push({ type: "hunk", text, path });
    } else if (!isInHeader || !HEADER.test(text)) {
      const line: Line = { type: typeOf(text), text, path };
      const isInNewFile = line.type !== "removed" && !text.startsWith("\\");
      if (isInNewFile && nextNumber > 0 && !isInHeader) line.number = nextNumber++;
      lines.push(line);
    }
  }
  return lines.sort((a, b) => Number(PROSE.test(a.path)) - Number(PROSE.test(b.path)));
}

function typeOf(text: string): Line["type"] {
  if (text.startsWith("-")) return "removed";
  return text.startsWith("+") ? "added" : "same";
}

const FIRST_LINES = 400;
const AROUND = 8;

const covers = ({ path, startLine, endLine }: LineNote, line: Line) =>
  path !== null &&
  `/${line.path}`.endsWith(`/${path.replace(/^\.?\//, "")}`) &&
  (line.number ?? 0) >= Math.max(1, startLine) &&
  (line.number ?? 0) <= endLine;

export function Note({ note, isApart = false }: { note: LineNote; isApart?: boolean }) {
  return (
    <div class="line-note">
      {isApart && note.path && (
        <code>
          {note.path}
          {note.startLine > 0 && `:${note.startLine}`}{" "}
        </code>
      )}
      {note.text}
    </div>
  );
}

interface DiffProps {
  text: string;
  notes?: LineNote[];
  /** Its first lines are shown even if it has notes. */
  startsWhole?: boolean;
}

/** With notes, it first shows only the lines around them. */
export function Diff({ text, notes = [], startsWhole = false }: DiffProps) {
  const [isWhole, setWhole] = useState(false);
  const lines = linesOf(text);
  const placed = groupBy(notes, (note) =>
    note.endLine === 0
      ? lines.findIndex(({ type, path }) => type === "file" && path === note.path)
      : lines.findLastIndex((line) => covers(note, line)),
  );
  const anchors = [...placed.keys()].filter((at) => at >= 0);
  const isNoted = (line: Line) => notes.some((note) => covers(note, line));
  const isNear = (line: Line, at: number) =>
    isNoted(line) ||
    anchors.some(
      (anchor) => lines[anchor]?.path === line.path && (line.type === "file" || Math.abs(anchor - at) <= AROUND),
    );
  const shown = [...lines.entries()].filter(
    ([at, line]) => isWhole || isNear(line, at) || ((startsWhole || anchors.length === 0) && at < FIRST_LINES),
  );
  return (
    <div class="diff">
      {placed.get(-1)?.map((note) => (
        <Note key={note} note={note} isApart />
      ))}
      {shown.map(([at, line], index) => (
        <div key={at} class={index > 0 && shown[index - 1]?.[0] !== at - 1 ? "after-gap" : undefined}>
          <div class={`line ${line.type}${isNoted(line) ? " noted" : ""}`}>
            <span class="number">{line.number}</span>
            <code>{line.text || " "}</code>
          </div>
          {placed.get(at)?.map((note) => (
            <Note key={note} note={note} />
          ))}
        </div>
      ))}
      {shown.length < lines.length && (
        <button type="button" onClick={() => setWhole(true)}>
          Show all {lines.length.toLocaleString("en-US")} lines
        </button>
      )}
    </div>
  );
}
