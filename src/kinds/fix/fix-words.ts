import { wordsIn } from "../../execution/runners/test-ids.ts";
import type { Proved, Tools } from "../kind.ts";
import type { FixKey } from "./key.ts";

type Patches = Pick<FixKey, "patch" | "testPatch" | "files">;

const DECLARATION_WORDS = /(?:(?:export|pub|const|let|var|static) |(?:module\.)?exports\.)*/.source;
const TYPE_ANNOTATION = /(?::[^=]+)?/.source;
const NOT_A_FUNCTION = /(?!.*(?:=>|function))/.source;
/** A line of a patch that assigns a variable at the top level of its file. */
const VARIABLE = new RegExp(String.raw`^\+${DECLARATION_WORDS}(\w+)\s*${TYPE_ANNOTATION}=${NOT_A_FUNCTION}`);
/** `2`, `row2`. */
const POSITION = /^\D*\d+$/;

/**
 * The words of test `ids` that the real fix chose, and that another correct fix may choose differently. These are words
 * that the fix adds, and that were in neither the changed files nor the hidden tests. If the tests iterate over a table
 * that the fix adds, the positions of cases count too. Without a `repository`, the patch's context stands in for the
 * files.
 */
export async function fixWordsOf(
  { base, key }: Pick<Proved<Patches>, "base" | "key">,
  ids: string[],
  { blobs, repository }: Pick<Tools, "blobs"> & Partial<Pick<Tools, "repository">>,
): Promise<string[]> {
  const lines = `${await blobs.get(key.patch)}`.split("\n");
  const tests = `${await blobs.get(key.testPatch)}`;
  const addedLines = lines.filter((line) => line.startsWith("+") && !line.startsWith("+++ "));
  const added = new Set(addedLines.flatMap(wordsIn));
  const inTests = new Set(wordsIn(tests));
  const inIds = [...new Set(ids.flatMap(wordsIn))].sort();
  // A single digit is more often a case's position than its name.
  const names = inIds.filter((word) => added.has(word) && !inTests.has(word) && !/^\d$/.test(word));
  const variables = addedLines.flatMap((line) => VARIABLE.exec(line)?.[1] ?? []);
  const tables = variables.filter((name) => containsName(tests, name));
  if (names.length + tables.length === 0) return [];

  const tree = await repository?.tree(base);
  const files = tree ? await tree.texts(key.files.filter((file) => tree.has(file))) : [];
  const oldCode = [...files, ...lines.filter((line) => /^[- ]/.test(line))].join("\n");
  const known = new Set(wordsIn(oldCode));
  const hasNewTable = tables.some((name) => !containsName(oldCode, name));
  return inIds.filter((word) => (names.includes(word) && !known.has(word)) || (hasNewTable && POSITION.test(word)));
}

function containsName(text: string, name: string): boolean {
  return new RegExp(`\\b${name}\\b`).test(text);
}
