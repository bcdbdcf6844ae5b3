import { createReadStream } from "node:fs";
import { open, stat } from "node:fs/promises";
import { createInterface } from "node:readline";
import type { z } from "zod";
import { isFields, parseJson, valueAt } from "../common/json.ts";
import { listSome } from "../common/words.ts";
import { UserError } from "../domain/errors.ts";
import { decodeLine } from "../system/decode-text.ts";
import { readTextFile, unreadable } from "../system/read-text-file.ts";
import type { Complaint } from "./complaint.ts";
import { keysOf, mistypedKey, resembles } from "./mistyped-keys.ts";
import { readJson } from "./read-json.ts";

export type { Complaint };

export interface Row {
  /** Where the row is in its file, such as `line 3`. */
  place: string;
  value: unknown;
  /** The row as JSON. For JSON Lines, this is the line as the file has it. */
  text: string;
}

const LARGEST_MB = 400;

/**
 * Reads the rows of JSON Lines, of a JSON array, or of an object whose keys are instance ids. In such an object, a
 * value that is only a string becomes the row's `answerKey`.
 */
export async function* readRows(file: string, complaint: Complaint, answerKey?: string): AsyncGenerator<Row> {
  const isStreamed = await isLargeJsonLines(file, answerKey).catch((error: unknown) => {
    throw unreadable(file, error);
  });
  if (isStreamed) return yield* parseLines(streamLines(file), file, complaint);
  const text = await readTextFile(file, LARGEST_MB);
  const document = documentIn(text, file, complaint);
  if (typeof document === "object" && document !== null) yield* rowsIn(document, text, answerKey);
  else yield* parseLines(text.split(/\r\n?|\n/), file, complaint);
}

async function* streamLines(file: string): AsyncGenerator<string> {
  const input = createReadStream(file, "latin1");
  try {
    for await (const line of createInterface({ input, crlfDelay: Number.POSITIVE_INFINITY })) yield decodeLine(line);
  } finally {
    input.destroy();
  }
}

async function* parseLines(
  lines: string[] | AsyncIterable<string>,
  file: string,
  complaint: Complaint,
): AsyncGenerator<Row> {
  let number = 0;
  for await (const line of lines) {
    number++;
    const text = line.trim();
    if (text === "" || text.startsWith("#")) continue;
    yield { place: `line ${number}`, ...readJson(text, file, complaint, number) };
  }
}

/** Parses the text as one JSON document. Returns undefined for JSON Lines. */
function documentIn(text: string, file: string, complaint: Complaint): unknown {
  if (/^\s*(\[|\{\s*[\r\n])/.test(text)) return readJson(text, file, complaint).value;
  return parseJson(text);
}

/** Whether the file is large and starts with a whole row. Such a file may be too large for one string. */
async function isLargeJsonLines(file: string, answerKey: string | undefined): Promise<boolean> {
  const stats = await stat(file);
  if (!stats.isFile() || stats.size < 2 ** 20) return false;
  const handle = await open(file);
  const { buffer } = await handle.read(Buffer.alloc(256), 0, 256, 0).finally(() => handle.close());
  const firstKey = /^\s*\{ *"([^"]*)" *: *[^{ ]/.exec(buffer.toString())?.[1];
  if (firstKey === undefined) return false;
  const isInstanceId = answerKey !== undefined && firstKey.includes("__");
  return !isInstanceId;
}

function rowsIn(document: object, text: string, answerKey: string | undefined): Row[] {
  const row = (place: string, value: unknown) => ({ place, value, text: JSON.stringify(value) });
  if (Array.isArray(document)) return document.map((value, index) => row(`entry ${index + 1}`, value));
  const isKeyedById =
    answerKey !== undefined &&
    !Object.keys(document).some((key) => resembles(key, "instance_id") || resembles(key, answerKey));
  const entries = Object.entries(document).map(([id, value]) => {
    const isAnswer = isKeyedById && (value === null || typeof value === "string");
    return { id, fields: isAnswer ? { [answerKey]: value } : value };
  });
  if (entries.every(({ fields }) => typeof fields === "object" && fields !== null)) {
    return entries.map(({ id, fields }) => row(`entry "${id}"`, { instance_id: id, ...fields }));
  }
  const line = text.slice(0, text.indexOf("{")).split("\n").length;
  return [row(`line ${line}`, document)];
}

/** A mistyped key is refused even where the row could do without it, since what it holds would be lost. */
export function checkRow<Value>(
  schema: z.ZodType<Value>,
  { place, value }: Pick<Row, "place" | "value">,
  file: string,
  { code, next }: Complaint,
): Value {
  const rowError = (problem: string) => new UserError(code, `${file}, ${place}: ${problem}`, next);
  const mistyped = isFields(value) && mistypedKey(value, keysOf(schema));
  if (mistyped) throw rowError(`the key "${mistyped.written}" is not read. Did you mean "${mistyped.meant}"?`);
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const { path, message } = parsed.error.issues[0] as z.core.$ZodIssue;
  const holder = valueAt(value, path.slice(0, -1).join("."));
  const isMissing = path.length > 0 && isFields(holder) && !Object.hasOwn(holder, String(path.at(-1)));
  const problem = isMissing
    ? `it is missing. The keys there are: ${listSome(Object.keys(holder), 20) || "none"}.`
    : message;
  throw rowError([path.join("."), problem].filter(Boolean).join(": "));
}
