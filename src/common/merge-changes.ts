import { hashData } from "./hash.ts";

type Fields = Record<string, unknown>;

/**
 * Makes two changes of one value at once, field by field. A list that both changed is merged as a set. Undefined if
 * they disagree, which they also do if only together they would empty a list.
 */
export function mergeChanges(base: unknown, ours: unknown, theirs: unknown): { value: unknown } | undefined {
  if (isSame(base, ours)) return { value: theirs };
  if (isSame(base, theirs) || isSame(ours, theirs)) return { value: ours };
  if (Array.isArray(base) && Array.isArray(ours) && Array.isArray(theirs)) return mergeLists(base, ours, theirs);
  if (hasFields(base) && hasFields(ours) && hasFields(theirs)) return mergeFields(base, ours, theirs);
  return undefined;
}

function mergeLists(base: unknown[], ours: unknown[], theirs: unknown[]): { value: unknown[] } | undefined {
  const isInBase = memberOf(base);
  const isInOurs = memberOf(ours);
  const isInTheirs = memberOf(theirs);
  const kept = ours.filter((item) => isInTheirs(item) || !isInBase(item));
  const added = theirs.filter((item) => !isInBase(item) && !isInOurs(item));
  const value = [...kept, ...added];
  const isEmptiedTogether = value.length === 0 && ours.length > 0 && theirs.length > 0;
  return isEmptiedTogether ? undefined : { value };
}

function mergeFields(base: Fields, ours: Fields, theirs: Fields): { value: Fields } | undefined {
  const entries: [string, unknown][] = [];
  for (const name of Object.keys({ ...ours, ...theirs })) {
    const merged = mergeChanges(base[name], ours[name], theirs[name]);
    if (!merged) return undefined;
    if (merged.value !== undefined) entries.push([name, merged.value]);
  }
  return { value: Object.fromEntries(entries) };
}

function memberOf(list: unknown[]): (item: unknown) => boolean {
  const hashes = new Set(list.map((item) => hashData(item)));
  return (item) => hashes.has(hashData(item));
}

function isSame(a: unknown, b: unknown): boolean {
  return a === undefined || b === undefined ? a === b : hashData(a) === hashData(b);
}

function hasFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
