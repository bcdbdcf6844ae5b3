import { createReadStream } from "node:fs";
import { open, stat } from "node:fs/promises";
import { createInterface } from "node:readline";
import type { z } from "zod";
import { messageOf, UserError } from "../core/errors.ts";
import { readTextFile, unreadable } from "../core/read-text-file.ts";

export interface Row {
  /** Such as `line 3`. */
  place: string;
  value: unknown;
  /** As the file has it, where that is a line. */
  text: string;
}

/** What to say of a file that is wrong. */
export interface Complaint {
  code: string;
  next: string;
}

const LARGEST_MB = 400;

/** The rows of JSON Lines, of a JSON array, or of an object whose keys are instance ids. Lines are streamed. */
export async function* readRows(file: string, { code, next }: Complaint, bare?: string): AsyncGenerator<Row> {
  const notJson = (line: number) => new UserError(code, `${file}, line ${line}: this is not valid JSON.`, next);
  const lines = (await isPlainLines(file, bare).catch((error: unknown) => Promise.reject(unreadable(file, error))))
    ? createInterface({ input: createReadStream(file), crlfDelay: Number.POSITIVE_INFINITY })
    : undefined;
  const text = lines ? "" : await readTextFile(file, LARGEST_MB);
  try {
    const whole: unknown = lines ? undefined : JSON.parse(text);
    if (typeof whole === "object" && whole !== null) return yield* rowsIn(whole, text, bare);
  } catch (error) {
    // One document that is broken somewhere, and not one object a line.
    if (/^\s*(\[|\{\s*\n)/.test(text)) {
      throw notJson(
        text.slice(0, Number(/position (\d+)/.exec(messageOf(error))?.[1] ?? text.length)).split("\n").length,
      );
    }
  }
  let number = 0;
  try {
    for await (const line of lines ?? text.split(/\r\n?|\n/)) {
      number++;
      const row = line.trim();
      if (row !== "" && !row.startsWith("#"))
        yield { place: `line ${number}`, value: parseLine(row, () => notJson(number)), text: row };
    }
  } finally {
    lines?.close();
  }
}

function parseLine(line: string, wrong: () => UserError): unknown {
  try {
    return JSON.parse(line);
  } catch {
    throw wrong();
  }
}

/** Whether it is a large file of UTF-8 that starts with a whole row. Any other is read at once. */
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
  const isByIds = bare !== undefined && !("instance_id" in whole || bare in whole);
  const entries = Object.entries(whole).map(([id, value]) => [
    id,
    isByIds && (value === null || typeof value === "string") ? { [bare]: value } : value,
  ]);
  if (!entries.every(([, value]) => typeof value === "object" && value !== null))
    return [row(`line ${text.slice(0, text.indexOf("{")).split("\n").length}`, whole)];
  return entries.map(([id, value]) => row(`entry "${id}"`, { instance_id: id, ...value }));
}

export function checkRow<Value>(
  schema: z.ZodType<Value>,
  { place, value }: Pick<Row, "place" | "value">,
  file: string,
  { code, next }: Complaint,
): Value {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  throw new UserError(
    code,
    `${file}, ${place}: ${[issue?.path.join("."), issue?.message].filter(Boolean).join(": ")}`,
    next,
  );
}
