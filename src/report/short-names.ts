import { shortened } from "../common/words.ts";

export type Shorten = (name: string) => string;

const USUAL_WIDTH = 56;
const GAP = "…";
const INVISIBLE = /(?!\s)[\p{Cc}\p{Cf}]/gu;

/**
 * Fits names into `width` characters, and gives no two of `names` the same result. A long name keeps the words in which
 * it differs from the others. Names that would still look alike are numbered.
 */
export function shortener(names: string[], width = USUAL_WIDTH): Shorten {
  const distinct = [...new Set(names)];
  const words = distinct.map((name) => wordsOf(oneLine(name), width));
  const shorten = (name: string, room: number) => {
    const line = oneLine(name);
    return lengthOf(line) <= room ? line : abridge(wordsOf(line, width), words, room);
  };
  // A name that can be shown as it is keeps its look, and any other gives way to it.
  const isPlain = (name: string) => shorten(name, width) === name;
  const results = new Map(distinct.filter(isPlain).map((name) => [name, name]));
  const taken = new Set(results.values());
  for (const name of distinct.filter((candidate) => !results.has(candidate))) {
    let result = shorten(name, width);
    for (let number = 2; taken.has(result); number++) {
      const suffix = ` (${number})`;
      result = shorten(name, width - suffix.length) + suffix;
    }
    taken.add(result);
    results.set(name, result);
  }
  return (name) => results.get(name) ?? shorten(name, width);
}

const oneLine = (name: string) => shortened(name.replace(INVISIBLE, ""), Number.POSITIVE_INFINITY);
const lengthOf = (text: string) => [...text].length;

/** Each word has the separators that follow it. A word that would take much of the width comes in pieces. */
function wordsOf(line: string, width: number): string[] {
  const longest = Math.max(1, Math.floor(width / 3));
  const pieces = new RegExp(`.{1,${longest}}`, "gsu");
  return line
    .split(/(?<=[ /:,=])(?![ /:,=])/)
    .flatMap((word) => (lengthOf(word) > longest ? word.split(/(?<=[-._])(?![-._])/) : word))
    .flatMap((word) => word.match(pieces) ?? []);
}

function abridge(words: string[], all: string[][], width: number): string {
  const kept = new Set<number>();
  const text = () => joinKept(words, kept);
  const keep = (index: number) => {
    if (index < 0 || index >= words.length) return false;
    if (kept.has(index)) return true;
    kept.add(index);
    if (lengthOf(text()) > width) kept.delete(index);
    return kept.has(index);
  };
  const differing = differingWords(words, all);
  const program = words.findIndex((word) => word.endsWith(" "));
  for (const index of [...differing, 0, program]) keep(index);
  // The word before one that differs is often the flag that it belongs to, and the end often names the model.
  for (const index of differing) keep(index - 1);
  let last = words.length - 1;
  while (keep(last)) last--;
  let first = 0;
  while (keep(first)) first++;
  return text();
}

function joinKept(words: string[], kept: Set<number>): string {
  const parts = words.map((word, index) => {
    if (kept.has(index)) return word;
    return index === 0 || kept.has(index - 1) ? GAP : "";
  });
  return parts.join("");
}

/** The places of the first and the last word that differ from each similar name, for the most similar name first. */
function differingWords(words: string[], all: string[][]): number[] {
  const differences = all.flatMap((other) => {
    const first = words.findIndex((word, index) => word !== other[index]);
    const last = words.findLastIndex((word, index) => word !== other[index + other.length - words.length]);
    const known = new Set(other);
    const shared = words.filter((word) => known.has(word)).length;
    return first < 0 || 2 * shared < words.length ? [] : { places: [first, last], shared };
  });
  return differences.sort((a, b) => b.shared - a.shared).flatMap(({ places }) => places);
}
