import { isDismissal } from "./denials.ts";
import { claimsIn, isSentence, type ListedItem, linesOf } from "./read-list.ts";
import { readProse } from "./read-prose.ts";
import { RESULT_LINE } from "./read-result.ts";
import { type Asked, setsAsideHandingOn } from "./sorts.ts";

const MARKER =
  /(?:^[ \t#*_>`]*|(?<=[.!] )[*_]*(?=\w+[*_]*:))(?:final )?answers?[\s*_`]*(?:\([^()\n]*\)[*_]*)?(?::[*_`]*|$)/gim;
const CAPTIONED = /^(.+):[*_ ]*(?:\r?\n)+(?:.+(?:\r?\n|$))+/gm;
/** Sources and notes are no entries of the list before them. */
const APPENDIX =
  /\n\s*\n(?=[#*_ ]*(?:sources|references|citations|see also|also relevant[^:\n]*|confidence|notes?|caveats?|explanation|evidence)[*_]*(?::|\s*\n))/i;
/** Code that an answer quotes from the repository. */
const QUOTED_CODE =
  /^ *```(?:py|python|[jt]sx?|javascript|typescript|go|rust|java|ruby|php|c|cpp|csharp)\r?\n[\s\S]{0,5000}?^ *```/gm;

/** An answer's list and its prose. It has no prose if it ends with a list in the form that was asked for. */
export interface AnswerParts {
  list: ListedItem[];
  prose: string | undefined;
}

/** Takes what follows the last `Answer:`, or else the whole answer. */
export function partsOf(answer: string, sort: string): AnswerParts {
  const parts = answer.split(MARKER);
  const hasMarker = parts.length > 1;
  const isDismissed = (words: string) => isDismissal(words, setsAsideHandingOn(sort));
  const last = (parts.findLast((part) => /\w/.test(part)) ?? "")
    .replace(CAPTIONED, (paragraph, caption: string) => (isDismissed(caption) ? "" : paragraph))
    .replace(QUOTED_CODE, (block) => (/\.\w+::/.test(block) ? block : ""));
  const [lines = []] = last.replace(RESULT_LINE, "").split(APPENDIX, 1).map(linesOf);
  const isEntry = (line: string) => !isSentence(line, isDismissed);
  const list = claimsIn(lines.filter(isEntry));

  // Under the marker, a sentence before any entry may be the answer itself.
  const first = lines.find((line) => claimsIn([line]).length > 0) ?? "";
  const isOnlyList = hasMarker ? isEntry(first) || /:\s*$/.test(first) : lines.every(isEntry) && lines.length > 1;
  return { list, prose: list.length > 0 && isOnlyList ? undefined : linesOf(last).join("\n") };
}

/** The ways in which an answer can be meant: as its list, and as all that its sentences affirm. */
export function readingsOf({ list, prose }: AnswerParts, asked: Asked): ListedItem[][] {
  if (prose === undefined) return [list];
  return [readProse(prose, asked), ...(list.length > 0 ? [list] : [])];
}
