/** Readers for JSON from other programs, whose shapes drift. What is missing or of another type reads as empty. */
export type Fields = Record<string, unknown>;

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The value at a dotted path, or `value` itself for the empty path. */
export function valueAt(value: unknown, path: string): unknown {
  const step = (inner: unknown, name: string) =>
    typeof inner === "object" ? (inner as Fields | null)?.[name] : undefined;
  return path === "" ? value : path.split(".").reduce(step, value);
}

export function textAt(value: unknown, path: string): string {
  const found = valueAt(value, path);
  return typeof found === "string" ? found : "";
}

/** A negative or infinite number reads as 0. */
export function numberAt(value: unknown, path: string): number {
  const found = valueAt(value, path);
  return typeof found === "number" && found > 0 && Number.isFinite(found) ? found : 0;
}

export function listAt(value: unknown, path: string): unknown[] {
  const found = valueAt(value, path);
  return Array.isArray(found) ? found : [];
}

export function fieldsAt(value: unknown, path: string): Fields {
  const found = valueAt(value, path);
  return isFields(found) ? found : {};
}
