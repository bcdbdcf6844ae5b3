import { plainWords } from "../../../../common/phrases.ts";
import { type ChangedFile, tokensIn } from "../read-fix.ts";

/** The seam of a string literal that goes on in the next line. */
export const STRING_CONTINUATION = /["']\s*\+?\s*\n\s*\+?\s*f?["']/g;
const MAX_STRINGS = 2000;
const TEST_DECLARATION = /^(it|test|describe|context|suite|specify|Run|DisplayName)$/;

/**
 * The strings that a file gained on the wanted lines, except tests' titles. In a file that we cannot parse, such as a
 * snapshot, each line is one.
 */
export function addedStrings(file: ChangedFile, isWanted = (_line: number) => true): string[] {
  const strings = file.edits.flatMap((edit) => {
    if (!file.grammar) return edit.added;
    const { added } = tokensIn(file, edit);
    return added.flatMap(({ type, text, line }, position) =>
      type === "string" && isWanted(line) && !TEST_DECLARATION.test(added[position - 1]?.text ?? "") ? text : [],
    );
  });
  return [...new Set(strings)].slice(0, MAX_STRINGS);
}

/** Where a value is put into a message, or a pattern passes over a part of one. */
const PLACEHOLDER = /\$?\{[^{}]*\}|%[-#\d.]*(\(\w+\))?[a-z]|\\[nrtdswb][*+]?|\.[*+]\??|\n/g;
const pieces = (text: string) => text.replace(PLACEHOLDER, "\0").replaceAll("\\", "").split("\0");

/** The runs of words that a test's string shares with one of the fix: three or more, or all that either has. */
export function sharedTexts(fixStrings: string[], testStrings: string[]): string[] {
  const wanted = testStrings.flatMap(pieces).map(plainWords);
  const shared = fixStrings.flatMap((string) =>
    pieces(string).flatMap((piece) => {
      const words = [...piece.slice(0, 500).matchAll(/[\p{L}\p{N}_]+/gu)];
      for (let length = words.length; length > 0; length--) {
        for (let from = 0; from + length <= words.length; from++) {
          const first = words[from] as RegExpExecArray;
          const last = words[from + length - 1] as RegExpExecArray;
          const text = piece.slice(first.index, last.index + last[0].length);
          const run = plainWords(text);
          const isWhole = length === words.length;
          const isEnough = (other: string) =>
            length >= 3 ||
            (length === 2 && (isWhole || other === run)) ||
            (piece === string && isWhole && other === run);
          if (/\p{L}{3}/u.test(text) && wanted.some((other) => other.includes(run) && isEnough(other))) return text;
        }
      }
      return [];
    }),
  );
  return [...new Set(shared)];
}
