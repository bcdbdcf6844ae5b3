import { wordsIn } from "../../execution/runners/test-ids.ts";
import type { Proved, Tools } from "../kind.ts";
import type { FixKey } from "./key.ts";

type Patches = Pick<FixKey, "patch" | "testPatch" | "files">;

/**
 * Those words of the `ids` that the real fix brings, and that neither the files that it changes nor the hidden tests
 * had. A case with such a word in its id was named by the fix, and another correct fix may name it otherwise.
 * Without a `repository`, the patch's own context stands in for the files.
 */
export async function fixWordsOf(
  { base, key }: Pick<Proved<Patches>, "base" | "key">,
  ids: string[],
  { blobs, repository }: Pick<Tools, "blobs"> & Partial<Pick<Tools, "repository">>,
): Promise<string[]> {
  const lines = `${await blobs.get(key.patch)}`.split("\n");
  const isAdded = (line: string) => line.startsWith("+") && !line.startsWith("+++ ");
  const added = new Set(wordsIn(lines.filter(isAdded).join("\n")));
  // A single digit is more often a case's position than its name.
  const candidates = [...new Set(ids.flatMap(wordsIn))].filter((word) => added.has(word) && !/^\d$/.test(word));
  const without = (words: string[], texts: string[]) => {
    const known = new Set(texts.flatMap(wordsIn));
    return words.filter((word) => !known.has(word));
  };
  const unchanged = lines.filter((line) => /^[- ]/.test(line));
  const words = without(candidates, [...unchanged, `${await blobs.get(key.testPatch)}`]).sort();
  if (words.length === 0 || !repository) return words;
  const tree = await repository.tree(base);
  return without(words, await tree.texts(key.files.filter((file) => tree.has(file))));
}
