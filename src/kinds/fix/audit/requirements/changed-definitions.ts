import { definitionsOf } from "../../../../repository/code/definitions.ts";
import { namesIn } from "../cleaning/how.ts";
import type { ChangedFile } from "../read-fix.ts";

/** The names that the changed files define, as far as the edits have them or lie inside their definitions. */
export async function changedDefinitions(source: ChangedFile[]): Promise<Set<string>> {
  const changed = new Set<string>();
  for (const { path, after, edits } of source) {
    const lines = after.text.split("\n");
    const touched = edits.flatMap(({ newLine, added, removed }) =>
      withHeads([...added, ...removed], lines.slice(0, newLine - 1)),
    );
    const names = new Set(touched.flatMap(namesIn));
    for (const { name } of await definitionsOf(path, after.text)) if (names.has(name)) changed.add(name);
  }
  return changed;
}

/** The edited lines, and those above that open the blocks around them. */
function withHeads(edited: string[], above: string[]): string[] {
  const hasWord = (line: string) => /^\s*[\p{L}_$]/u.test(line);
  const depthOf = (line: string) => line.search(/\S/);
  const heads: string[] = [];
  let depth = depthOf(edited.find((line) => line.trim()) ?? "");
  for (const line of above.filter(hasWord).reverse()) {
    if (depthOf(line) >= depth) continue;
    depth = depthOf(line);
    heads.push(line);
  }
  return [...edited, ...heads];
}
