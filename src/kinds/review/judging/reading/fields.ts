import type { Fields } from "../../../../common/json.ts";

/** The fields by their names in lower case, without underscores, spaces or hyphens. */
export function normaliseKeys(fields: Fields): Map<string, unknown> {
  return new Map(
    Object.entries(fields).map(([name, value]) => [name.toLowerCase().replace(/[_ -]/g, ""), value ?? undefined]),
  );
}

export const firstOf = (fields: Map<string, unknown>, ...names: string[]) =>
  names.map((name) => fields.get(name)).find((value) => value !== undefined);
