import { messageOf, UserError } from "../domain/errors.ts";
import type { Complaint } from "./complaint.ts";

/** Python writes a missing number, and pandas a missing cell, as a bare NaN. */
function withoutNaN(text: string): string {
  if (!/NaN|Infinity/.test(text)) return text;
  return text.replace(/"[^"\\\n]*(?:\\.[^"\\\n]*)*"|NaN|-?Infinity/g, (token) => (token[0] === '"' ? token : "null"));
}

/** Reads JSON that starts on that line of a user's file. `text` is valid JSON. An error names the line. */
export function readJson(
  written: string,
  file: string,
  complaint: Complaint,
  line = 1,
): { value: unknown; text: string } {
  try {
    return { value: JSON.parse(written), text: written };
  } catch {
    refuseBinary(written, file, complaint, line);
  }
  const text = withoutNaN(written);
  try {
    return { value: JSON.parse(text), text };
  } catch (error) {
    const place = lineAt(text, offsetOf(error, text), line);
    throw new UserError(complaint.code, `${file}, line ${place}: this is not valid JSON.`, complaint.next);
  }
}

export function refuseBinary(text: string, file: string, { code }: Complaint, line = 1): void {
  const at = text.indexOf("\0");
  if (at < 0) return;
  throw new UserError(
    code,
    `${file}, line ${lineAt(text, at, line)}: this is not text. The file is compressed, a workbook, or in two encodings.`,
    "Save all of it as plain text in UTF-8.",
  );
}

const lineAt = (text: string, offset: number, first: number) =>
  first + (text.slice(0, offset).match(/\r\n?|\n/g)?.length ?? 0);

/** Finds where a syntax error is. "Unexpected token" has no position, so this bisects for the shortest prefix that causes it. */
function offsetOf(error: unknown, text: string): number {
  const isToken = (thrown: unknown) => messageOf(thrown).startsWith("Unexpected token");
  let low = 0;
  let high = text.trimEnd().length;
  if (!isToken(error)) return Math.min(high, Number(/position (\d+)/.exec(messageOf(error))?.[1] ?? high));
  while (high - low > 1 && /[\r\n]/.test(text.slice(low, high))) {
    const middle = (low + high) >> 1;
    try {
      JSON.parse(text.slice(0, middle));
      low = middle;
    } catch (prefixError) {
      if (isToken(prefixError)) high = middle;
      else low = middle;
    }
  }
  return low;
}
