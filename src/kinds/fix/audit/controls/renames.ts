import { definitionsOf } from "../../../../repository/code/definitions.ts";
import type { Edit } from "../../../../repository/diffs/hunks.ts";
import { wordsOf } from "./declarations.ts";
import type { FileVersions } from "./declare.ts";

/** Each old name with its new one. */
export type Renames = Map<string, string>;

/** The names that the fix stops defining, where the tests' edits put a name that it starts to define in their place. */
export async function renamesIn(source: FileVersions[], testEdits: Edit[]): Promise<Renames> {
  const lost = new Set<string>();
  const gained = new Set<string>();
  for (const { path, before, after } of source) {
    const old = await definedIn(path, before);
    const current = await definedIn(path, after);
    for (const [key, name] of old) if (!current.has(key)) lost.add(name);
    for (const [key, name] of current) if (!old.has(key)) gained.add(name);
  }

  const renames: Renames = new Map();
  for (const { removed, added } of testEdits) {
    const old = wordsOf(removed.join("\n"));
    const current = wordsOf(added.join("\n"));
    const from = [...new Set(old.filter((word) => lost.has(word) && !current.includes(word)))];
    const to = [...new Set(current.filter((word) => gained.has(word) && !old.includes(word)))];
    if (from.length !== to.length) continue;
    for (const [index, name] of from.entries()) renames.set(name, to[index] as string);
  }
  return renames;
}

/** The names of a file's definitions and of their parameters, each under a key that also says whose it is. */
async function definedIn(path: string, text: string): Promise<Map<string, string>> {
  const entries = (await definitionsOf(path, text)).flatMap(({ owner, name, parameters }): [string, string][] => [
    [`${owner} ${name}`, name],
    ...parameters.map((parameter): [string, string] => [`${owner} ${name} ${parameter}`, parameter]),
  ]);
  return new Map(entries);
}

export function renamed(text: string, renames: Renames): string {
  return text.replace(/[\w$]+/g, (word) => renames.get(word) ?? word);
}

/**
 * Whether the edits add nothing to the tests but the new names. Such tests ask for no behaviour that the base lacks.
 * Taking a value by reference in place of a copy counts as part of a rename.
 */
export function onlyFollowRenames(testEdits: Edit[], renames: Renames): boolean {
  const piecesOf = (text: string) => (text.match(/[\w$]+|[^\s&*,]/g) ?? []).join(" ");
  const removed = testEdits.flatMap((edit) => edit.removed).join("\n");
  const added = testEdits.flatMap((edit) => edit.added).join("\n");
  return renames.size > 0 && piecesOf(renamed(removed, renames)) === piecesOf(renamed(added, renames));
}
