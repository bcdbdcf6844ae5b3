import { createReadStream } from "node:fs";
import { open, stat } from "node:fs/promises";
import { createInterface } from "node:readline";
import type { z } from "zod";
import { isFields, parseJson, valueAt } from "../common/json.ts";
import { some } from "../common/words.ts";
import { UserError } from "../domain/errors.ts";
import { decodeLine, readTextFile, unreadable } from "../system/read-text-file.ts";
import type { Complaint } from "./complaint.ts";
import { keysOf, mistypedKey, resembles } from "./mistyped-keys.ts";
import { readJson } from "./read-json.ts";

export type { Complaint };

export interface Row {
  /** Such as `line 3`. */
  place: string;
  value: unknown;
  /** As the file has it, where that is a line. */
  text: string;
}

const LARGEST_MB = 400;

/** The rows of JSON Lines, of a JSON array, or of an object whose keys are instance ids. Lines are streamed. */
export async function* readRows(file: string, complaint: Complaint, bare?: string): AsyncGenerator<Row> {
  const lines = (await isPlainLines(file, bare).catch((error: unknown) => Promise.reject(unreadable(file, error))))
    ? createInterface({ input: createReadStream(file, "latin1"), crlfDelay: Number.POSITIVE_INFINITY })
    : undefined;
  const text = lines ? "" : await readTextFile(file, LARGEST_MB);
  const whole = documentIn(text, file, complaint);
  if (typeof whole === "object" && whole !== null) return yield* rowsIn(whole, text, bare);
  let number = 0;
  try {
    for await (const line of lines ?? text.split(/\r\n?|\n/)) {
      number++;
      const row = (lines ? decodeLine(line) : line).trim();
      if (row !== "" && !row.startsWith("#"))
        yield { place: `line ${number}`, ...readJson(row, file, complaint, number) };
    }
  } finally {
    lines?.close();
  }
}

/** Undefined for one object a line. */
function documentIn(text: string, file: string, complaint: Complaint): unknown {
  if (/^\s*(\[|\{\s*[\r\n])/.test(text)) return readJson(text, file, complaint).value;
  return parseJson(text);
}

/** Whether it is a large file, not in UTF-16, that starts with a whole row. Any other is read at once. */
async function isPlainLines(file: string, bare: string | undefined): Promise<boolean> {
  const stats = await stat(file);
  if (!stats.isFile() || stats.size < 2 ** 20) return false;
  const handle = await open(file);
  const { buffer } = await handle.read(Buffer.alloc(256), 0, 256, 0).finally(() => handle.close());
  const [, key] = /^\s*\{ *"([^"]*)" *: *[^{ ]/.exec(buffer.toString()) ?? [];
  return key !== undefined && !(bare && key.includes("__"));
}

function rowsIn(whole: object, text: string, bare: string | undefined): Row[] {
  const row = (place: string, value: unknown) => ({ place, value, text: JSON.stringify(value) });
  if (Array.isArray(whole)) return whole.map((value, index) => row(`entry ${index + 1}`, value));
  const isByIds =
    bare !== undefined && !Object.keys(whole).some((key) => resembles(key, "instance_id") || resembles(key, bare));
  const entries = Object.entries(whole).map(([id, value]) => [
    id,
    isByIds && (value === null || typeof value === "string") ? { [bare]: value } : value,
  ]);
  if (!entries.every(([, value]) => typeof value === "object" && value !== null))
    return [row(`line ${text.slice(0, text.indexOf("{")).split("\n").length}`, whole)];
  return entries.map(([id, value]) => row(`entry "${id}"`, { instance_id: id, ...value }));
}

/** A mistyped key is refused even where the row could do without it, since what it holds would be lost. */
export function checkRow<Value>(
  schema: z.ZodType<Value>,
  { place, value }: Pick<Row, "place" | "value">,
  file: string,
  { code, next }: Complaint,
): Value {
  const wrong = (problem: string) => new UserError(code, `${file}, ${place}: ${problem}`, next);
  const mistyped = isFields(value) && mistypedKey(value, keysOf(schema));
  if (mistyped) throw wrong(`the key "${mistyped.written}" is not read. Did you mean "${mistyped.meant}"?`);
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const { path, message } = parsed.error.issues[0] as z.core.$ZodIssue;
  const holder = valueAt(value, path.slice(0, -1).join("."));
  const isMissing = path.length > 0 && isFields(holder) && !Object.hasOwn(holder, String(path.at(-1)));
  const problem = isMissing
    ? `it is missing. The keys there are: ${some(Object.keys(holder), 20) || "none"}.`
    : message;
  throw wrong([path.join("."), problem].filter(Boolean).join(": "));
}
