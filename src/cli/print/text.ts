import { printable } from "../../common/printable.ts";
import { shortened } from "../../common/words.ts";

export function printJson(document: unknown): void {
  process.stdout.write(`${JSON.stringify(document, null, 2)}\n`);
}

export function oneLine(text: string, width: number): string {
  return shortened(printable(text), width);
}

/** Joins the parts that have something to say, with a blank line between them. */
export function paragraphs(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join("\n\n");
}
