import { groupBy } from "../../common/grouping.ts";
import { sum } from "../../domain/metric.ts";
import { type ChangedFile, tokensIn } from "./audit/read-fix.ts";
import { behaviourTokens, normalisedCode, type SourceToken } from "./audit/tokens.ts";

/**
 * Counts the added lines that make the code do something new. Types, imports and comments do not, and neither does
 * code that was only moved, laid out anew or given other names. In a language that we cannot parse, every line counts.
 */
export function linesOfNewLogic(files: ChangedFile[]): number {
  const unparsed = files.filter(({ grammar }) => !grammar).flatMap(({ edits }) => edits.flatMap(({ added }) => added));
  const edits = files.flatMap((file) => file.edits.map((edit) => tokensIn(file, edit)));
  const allRemoved = normalisedCode(edits.flatMap(({ removed }) => behaviourTokens(removed)));
  const counts = edits.map(({ removed, added }) => {
    const replaced = shapeOf(behaviourTokens(removed));
    const lines = [...groupBy(behaviourTokens(added), ({ line }) => line).values()];
    return lines.filter((line) => !allRemoved.includes(normalisedCode(line)) && !replaced.includes(shapeOf(line)))
      .length;
  });
  return sum(counts) + unparsed.filter((line) => line.trim() !== "").length;
}

/** A text that is equal for two pieces of code which differ only in their names and strings. */
function shapeOf(tokens: SourceToken[]): string {
  const isSpelling = ({ type }: SourceToken) => type === "member" || type === "string";
  return normalisedCode(tokens.map((token) => (isSpelling(token) ? { ...token, text: token.type } : token)));
}
