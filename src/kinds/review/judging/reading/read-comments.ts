import { distance } from "../../places.ts";
import { withoutMarkup } from "./markup.ts";
import { readLines } from "./read-lines.ts";
import { MAX_TEXT_LENGTH, type ParsedFinding } from "./remark.ts";

/** A bot's overview, walkthrough or status has headings, folded parts or small print, or says what it has reviewed. */
const OVERVIEW = /^#{1,4} |<(details|h\d|sub|sup|table)\b|<!--|\breview(ed| completed?)\b/im;

/**
 * Adds the comments on a whole pull request to those on its lines. A bot repeats its findings in its overview, so a
 * place that has a comment already is not counted again.
 */
export function withGeneralComments(inline: ParsedFinding[], comments: string[], paths: string[]): ParsedFinding[] {
  const remarks = [...inline];
  for (const comment of comments) {
    const text = withoutMarkup(comment, paths).trim();
    const added = readLines(text, paths).filter(({ place: cited }) =>
      remarks.every(({ place }) => !place || !cited || distance(place, cited) > 0),
    );
    remarks.push(...added);
    if (added.length > 0 || text === "") continue;
    const general = { text: text.slice(0, MAX_TEXT_LENGTH), place: undefined, type: null, severity: null };
    remarks.push(OVERVIEW.test(comment) ? { ...general, isOverview: true } : general);
  }
  return remarks;
}
