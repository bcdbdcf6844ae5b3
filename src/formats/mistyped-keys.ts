import { z } from "zod";
import type { Fields } from "../common/json.ts";

/** The keys that a schema reads of a row. */
export function keysOf(schema: z.core.$ZodType): string[] {
  if (schema instanceof z.ZodObject) return Object.keys(schema.shape);
  return schema instanceof z.ZodPipe ? [...keysOf(schema.in), ...keysOf(schema.out)] : [];
}

/** Finds an unknown key that has a value, while a known key that it resembles has none. */
export function mistypedKey(row: Fields, known: string[]): { written: string; meant: string } | undefined {
  const unfilled = known.filter((key) => isEmpty(row[key]));
  for (const written of Object.keys(row).filter((key) => !known.includes(key) && !isEmpty(row[key]))) {
    const meant = unfilled.find((key) => resembles(written, key));
    if (meant) return { written, meant };
  }
  return undefined;
}

const isEmpty = (value: unknown) => (value ?? "") === "" || (Array.isArray(value) && value.length === 0);
const lettersOf = (key: string) => key.toLowerCase().replace(/[\s_-]/g, "");

/** Whether two keys differ only in case and separators. Keys of five letters or more may also differ by one letter or one swap. */
export function resembles(written: string, key: string): boolean {
  const a = lettersOf(written);
  const b = lettersOf(key);
  if (a === b) return true;
  if (b.length < 5) return false;
  let at = 0;
  while (a[at] === b[at]) at++;
  const isSameAfter = (inA: number, inB: number) => a.slice(at + inA) === b.slice(at + inB);
  const isSwap = a[at] === b[at + 1] && a[at + 1] === b[at] && isSameAfter(2, 2);
  return isSwap || isSameAfter(1, 1) || isSameAfter(1, 0) || isSameAfter(0, 1);
}
