import { memo } from "../../../common/memo.ts";
import { FILE, type Outline } from "../outline/outline.ts";
import { asName, termsOfWord, WORD } from "../search/terms.ts";
import type { Arrays } from "./blob-record.ts";

const newList = (): number[] => [];

/** For each term of a file, the lines that it stands on. Names of definitions are terms of their own besides. */
export function invert(lines: string[], { definitions, bindings }: Outline): Omit<Arrays, "cuts"> {
  const byTerm = new Map<number, number[]>();
  // A signed 32-bit key is quicker to look up.
  const listOf = (term: number) => memo(byTerm, term | 0, newList);
  const byWord = new Map<string, number[][]>();
  const lengths = new Uint32Array(lines.length + 1);
  let total = 0;
  for (let line = 0; line < lines.length; line++) {
    for (const word of (lines[line] as string).match(WORD) ?? []) {
      let lists = byWord.get(word);
      if (!lists) {
        lists = termsOfWord(word).map(listOf);
        byWord.set(word, lists);
      }
      for (const list of lists) list.push(line);
      total += lists.length;
    }
    lengths[line + 1] = total;
  }

  const variables = bindings.flatMap(({ name, scope, module }) => {
    const holder = definitions[scope];
    return module === undefined && (scope === FILE || holder?.kind === "class")
      ? { name, line: holder?.line ?? 1 }
      : [];
  });
  for (const { name, line } of [...definitions, ...variables].sort((a, b) => a.line - b.line)) {
    for (const term of (name.match(WORD) ?? []).flatMap(termsOfWord)) {
      listOf(asName(term)).push(line - 1);
      total++;
    }
  }

  const terms = new Uint32Array(byTerm.keys()).sort();
  const starts = new Uint32Array(terms.length + 1);
  const places = new Uint32Array(total);
  let end = 0;
  for (let at = 0; at < terms.length; at++) {
    for (const line of listOf(terms[at] as number)) places[end++] = line;
    starts[at + 1] = end;
  }
  return { terms, starts, lines: places, lengths };
}
