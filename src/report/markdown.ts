import { printable } from "../common/printable.ts";
import type { Table } from "../domain/table.ts";
import { cellText } from "./cells.ts";
import type { Section } from "./outline/outline.ts";
import type { OutlinePart } from "./outline/part.ts";

/** Escapes text so that it makes no markup or link, and on a forge no mention or reference. */
function escaped(text: string): string {
  return printable(text)
    .replace(/\s+/g, " ")
    .trim()
    .replace(/[\\`*_[\]|~$]|^[-+=>]|(?<=^\d+)[.)](?= )/g, "\\$&")
    .replace(/[&<>]/g, (sign) => ({ "&": "&amp;", "<": "&lt;", ">": "&gt;" })[sign] as string)
    .replace(/^#/, "\\#")
    .replace(/@(?=\w)(?!k\b)|#(?=\d)|:(?=\/\/)|\bwww(?=\.)/g, "$&&#8288;");
}

function tableText({ title, columns, rows, note, warning }: Table): string {
  const entries = Object.entries(columns);
  const line = (cells: string[]) => `| ${cells.join(" | ")} |`;
  const grid = [
    line(entries.map(([, { label }]) => escaped(label))),
    line(entries.map(([, { format }]) => (format === "text" ? "---" : "---:"))),
    ...rows.map((row) =>
      line(entries.map(([name, { format }]) => escaped(cellText(row[name], format)).replace(/^\\(?=[-+])/, ""))),
    ),
  ];
  return [title && `**${escaped(title)}**`, grid.join("\n"), note && escaped(note), warning && escaped(warning)]
    .filter(Boolean)
    .join("\n\n");
}

function partText(part: OutlinePart): string {
  if (typeof part === "string") return escaped(part);
  if ("rows" in part) return tableText(part);
  return [`**${escaped(part.title)}**\n`, ...part.lines.map((line) => `- ${escaped(line)}`)].join("\n");
}

export function markdownOf(sections: Section[]): string {
  const texts = sections.flatMap(({ benchmark, name, title, parts }) => [
    `${name === "verdict" || benchmark === null ? "##" : "###"} ${escaped(title)}`,
    ...parts.map(partText),
  ]);
  return `${texts.join("\n\n")}\n`;
}
