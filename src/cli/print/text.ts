import { stripVTControlCharacters } from "node:util";

/** Text from repositories and agents must not be able to steer the terminal. */
export function printable(text: string): string {
  return stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, "");
}

export function printJson(document: unknown): void {
  process.stdout.write(`${JSON.stringify(document, null, 2)}\n`);
}

export function oneLine(text: string, width: number): string {
  const characters = [...printable(text).replace(/\s+/g, " ").trim()];
  return characters.length > width ? `${characters.slice(0, width - 1).join("")}…` : characters.join("");
}

/** An agent's name for a table. A long one loses its middle, since its end names the model. */
export function agentLabel(agent: string): string {
  const characters = [...oneLine(agent, Number.POSITIVE_INFINITY)];
  return characters.length > 56
    ? `${characters.slice(0, 24).join("")}…${characters.slice(-31).join("")}`
    : characters.join("");
}

export function percent(share: number): string {
  return `${(100 * share).toFixed(1)}%`;
}

/** Indented columns. Numbers are set to the right. */
export function table(rows: (string | number)[][]): string {
  const text = (cell: string | number) => (typeof cell === "number" ? cell.toLocaleString("en-US") : cell);
  const widths: number[] = [];
  for (const row of rows) {
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, text(cell).length);
  }
  const pad = (cell: string | number, column: number) =>
    text(cell)[typeof cell === "number" ? "padStart" : "padEnd"](widths[column] ?? 0);
  return rows.map((row) => `  ${row.map(pad).join("  ")}`.trimEnd()).join("\n");
}

/** Joins the parts that have something to say, with a blank line between them. */
export function paragraphs(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join("\n\n");
}
