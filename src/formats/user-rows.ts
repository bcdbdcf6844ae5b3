import type { z } from "zod";
import { isFields } from "../common/json.ts";
import { messageOf, UserError } from "../domain/errors.ts";
import { readTextFile } from "../system/read-text-file.ts";
import { fromHeader } from "./csv-header.ts";
import { type Complaint, checkRow, type Row, readRows } from "./json-rows.ts";
import { keysOf } from "./mistyped-keys.ts";
import { refuseBinary } from "./read-json.ts";

const LARGEST_MB = 200;

/** The rows of a user's CSV, JSON Lines or JSON array. The names of columns are taken in lower case. */
export async function readUserRows<Value>(file: string, schema: z.ZodType<Value>, next: string): Promise<Value[]> {
  const complaint = { code: "bad-rows", next };
  const values: Value[] = [];
  const rows = /\.[ct]sv$/i.test(file) ? await csvRows(file, keysOf(schema), complaint) : readRows(file, complaint);
  for await (const { place, value } of rows) {
    values.push(checkRow(schema, { place, value: withLowerCaseKeys(value) }, file, complaint));
  }
  if (values.length === 0) throw new UserError(complaint.code, `${file} holds no rows.`, next);
  return values;
}

function withLowerCaseKeys(row: unknown): unknown {
  if (!isFields(row)) return row;
  return Object.fromEntries(Object.entries(row).map(([name, cell]) => [name.trim().toLowerCase(), cell]));
}

async function csvRows(
  file: string,
  columns: string[],
  { code, next }: Complaint,
): Promise<Pick<Row, "place" | "value">[]> {
  const { parse } = await import("csv-parse/sync");
  const whole = (await readTextFile(file, LARGEST_MB)).replace(/\r\n?/g, "\n");
  refuseBinary(whole, file, { code, next });
  const { text, delimiter } = fromHeader(whole, columns);
  try {
    const options = {
      delimiter,
      columns: true,
      info: true,
      relax_column_count_less: true,
      ltrim: delimiter !== "\t",
      skip_empty_lines: true,
      skip_records_with_empty_values: true,
    };
    const rows = parse(text, { ...options, relax_quotes: true }) as unknown as {
      record: object;
      info: { lines: number };
    }[];
    // A stray quote is text. One that opens a cell and never closes it swallows rows, which the strict reading refuses.
    if (rows.some(({ record }) => Object.values(record).some((cell) => /^".*\n/.test(cell)))) parse(text, options);
    return rows.map(({ record, info }) => ({ place: `line ${info.lines}`, value: record }));
  } catch (error) {
    throw new UserError(code, `${file} is not valid CSV: ${messageOf(error)}`, next);
  }
}
