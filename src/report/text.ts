import { printable } from "../common/printable.ts";
import { shortened } from "../common/words.ts";
import type { Table } from "../domain/table.ts";
import { cellText } from "./cells.ts";
import type { Section } from "./outline/outline.ts";
import type { OutlinePart } from "./outline/part.ts";
import { shortener } from "./short-names.ts";

const WIDEST_CELL = 80;
const WIDEST_LAST_CELL = 600;

/** Indented columns. Numbers are set to the right. */
export function columnsText(rows: (string | number)[][]): string {
  const text = (cell: string | number) => (typeof cell === "number" ? cell.toLocaleString("en-US") : cell);
  const widths: number[] = [];
  for (const row of rows) {
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, text(cell).length);
  }
  const pad = (cell: string | number, column: number) => {
    const width = widths[column] ?? 0;
    return typeof cell === "number" ? text(cell).padStart(width) : cell.padEnd(width);
  };
  return rows.map((row) => `  ${row.map(pad).join("  ")}`.trimEnd()).join("\n");
}

export function tableText({ title, columns, rows, note, warning }: Table): string {
  const entries = Object.entries(columns);
  const heading = entries.map(([, { label }]) => printable(label));
  const texts = rows.map((row) => entries.map(([name, { format }]) => printable(cellText(row[name], format))));
  const shorten = shortener(
    texts.flatMap((cells) => cells.slice(0, -1)),
    WIDEST_CELL,
  );
  const body = texts.map((cells) =>
    cells.map((text, index) => (index === cells.length - 1 ? shortened(text, WIDEST_LAST_CELL) : shorten(text))),
  );
  return [
    title,
    columnsText(heading.some(Boolean) ? [heading, ...body] : body),
    note && `  ${note}`,
    warning && `  ${warning}`,
  ]
    .filter(Boolean)
    .join("\n");
}

function partText(part: OutlinePart): string {
  if (typeof part === "string") return part;
  return "rows" in part ? tableText(part) : [part.title, ...part.lines].join("\n  ");
}

/** The report for a terminal, without any control characters. */
export function textOf(sections: Section[]): string {
  const hasVerdict = (name: Section["name"]) => name === "verdict" || name === "pool";
  const texts = sections.map(
    ({ name, title, parts }) => (hasVerdict(name) ? `${title}\n` : "") + parts.map(partText).join("\n\n"),
  );
  return printable(texts.join("\n\n"));
}
