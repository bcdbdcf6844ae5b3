import type { ExpectedResult } from "../key.ts";
import { affirmedClauses } from "./clauses.ts";

/** A line that gives the result, or heads it. */
export const RESULT_LINE = /^[\s#*_>`-]*result[*_`]*:[*_]*[ \t]*(.*)$/gim;
const ERROR_TYPE = /\b[A-Z]\w*(?:Error|Exception)\b/;
const LITERAL = /-?\d[\d.]*|true|false|none|null|nil|undefined|"[^"]*"|'[^']*'/.source;
/** A line that has given a value, and goes on to explain it. */
const EXPLAINED_VALUE = new RegExp(
  `^((it )?returns )?[\`*]*(${LITERAL})[\`*]*([;.] | \\(|,? (since|because|as) )`,
  "i",
);

/** Whether an answer gives the result: after its last `Result:`, or else anywhere that it does not deny. */
export function statesResult(expected: ExpectedResult, answer: string): boolean {
  const marked = [...answer.matchAll(RESULT_LINE)].at(-1);
  if (!marked) return affirmedClauses(withPlaceholder(expected, answer)).some((clause) => clause.includes(FOUND));
  const lines = answer.slice(marked.index + marked[0].length).split("\n");
  const said = marked[1]?.trim() || (lines.find((line) => /[^\s`]/.test(line) && !line.startsWith("```")) ?? "");
  const [before = "", after] = withPlaceholder(expected, said).split(FOUND);
  if (after === undefined) return false;
  // Of several guesses, none is an answer.
  if (/^[\s"'`)]*(or\b|\||\/)/.test(after) || /\b(or|not)[\s"'`]*$/.test(before)) return false;
  return expected.is === "error-message" || !(ERROR_TYPE.test(before) || EXPLAINED_VALUE.test(before));
}

const FOUND = "\u{FFFC}";

/** The text with a mark wherever it has the result, since a message may itself hold a "not" or a full stop. */
function withPlaceholder({ is, text }: ExpectedResult, answer: string): string {
  const said = answer.replaceAll(FOUND, "");
  const escaped = (part: string) => part.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
  if (is === "error-type") return said.replace(new RegExp(`\\b${escaped(text)}\\b`, "g"), FOUND);
  if (is === "error-message") {
    const plain = (part: string) => part.replace(/["'`\\*“”‘’]/g, "").replace(/[ \t]+/g, " ");
    const message = escaped(plain(text).replace(/\.$/, ""));
    return plain(said).replace(new RegExp(`${message}(?!\\w)`, "gi"), FOUND);
  }
  // A value stands between quotes, or as a word by itself.
  const quoted = `(?<=["'\`])${escaped(text)}(?=["'\`])`;
  const alone = `(?<=^|[\\s(*])${escaped(text)}(?=[.,;*)]*(?:\\s|$))`;
  const outsideQuotes = (_: string, literal: string | undefined, bare: string | undefined) =>
    bare === undefined ? (literal as string).replace(new RegExp(quoted, "g"), FOUND) : FOUND;
  return said.replace(new RegExp(`("[^"\\n]*"|\`[^\`\\n]*\`|(?<!\\w)'[^'\\n]*')|(${alone})`, "gm"), outsideQuotes);
}
