import { stemmer } from "stemmer";
import { memo } from "../../../common/memo.ts";

/** A name, or a word of any script. */
export const WORD = /[A-Za-z_\u00c0-\u1fff\u3040-\ud7ff][\w\u00c0-\u1fff\u3040-\ud7ff]+/g;
const PART = /\p{Lu}+(?!\p{Ll})|\p{Lu}?\p{Ll}+|[\p{Lo}\p{Lm}\p{M}]+/gu;
/** Scripts that put no space between words. */
const UNSPACED = /^[\u3040-\ud7ff]/;
const LONGEST_WORD = 80;
const MOST_KNOWN = 200_000;

/** Words that carry a question, and say nothing of its subject. */
const STOP_WORDS = new Set(
  `a an the and or but nor if then else than that this these those it its is are was were be been being am do does did done
  has have had having can could should would will shall may might must of in on at to from by for with without into onto
  as about over under between through during before after while when where what why how which who whom whose there here
  we you they he she me my our your their them not no so such also both each any all some other only very just rather
  instead within across via upon whether`.split(/\s+/),
);

const known = new Map<string, number[]>();
const stems = new Map<string, number>();
const termOf = (part: string) => memo(stems, part, () => hashOf(stemmer(part)));

/** The hashes of a word's parts, stemmed, and of the whole if it has several. */
export function termsOfWord(word: string): number[] {
  let terms = known.get(word);
  if (terms) return terms;
  const parts = word.length > LONGEST_WORD && !UNSPACED.test(word) ? [] : partsOf(word);
  terms = parts.filter((part) => part.length > 1 && !STOP_WORDS.has(part)).map(termOf);
  if (parts.length > 1) terms.push(termOf(parts.join("")));
  if (known.size >= MOST_KNOWN) for (const map of [known, stems]) map.clear();
  known.set(word, terms);
  return terms;
}

export function termsOf(text: string): number[] {
  return (text.match(WORD) ?? []).flatMap(termsOfWord);
}

/** The term that stands for this one in the name of a definition. */
export function asName(term: number): number {
  return (term ^ 0x9e3779b9) >>> 0;
}

function partsOf(word: string): string[] {
  if (/^[a-z_]+$/.test(word)) return word.split("_").filter(Boolean);
  return (word.match(PART) ?? []).flatMap((part) =>
    UNSPACED.test(part) && part.length > 2
      ? Array.from(part.slice(1), (_, index) => part.slice(index, index + 2))
      : part.toLowerCase(),
  );
}

/** FNV-1a. */
function hashOf(text: string): number {
  let hash = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return hash >>> 0;
}
