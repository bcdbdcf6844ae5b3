import type { CodeLocation } from "../../key.ts";
import { MAX_TEXT_LENGTH } from "./remark.ts";
import { labelOf, severityOfWords } from "./severity.ts";

/** What may stand before the place in a line that is a finding and nothing else. */
const BULLET = /^[\s*#>|`[+-]*(\d+[.)] )?[\s*`[]*$/;

const LIST_ITEM = /^(\d+[.)]|[-*+]) /;
const MAX_BODY_LINES = 40;

type Citation = { place: CodeLocation; from: number; to: number };

/** A line of a review, with the place that it cites and what its section says of it. */
export interface Line {
  text: string;
  cited: Citation | null | undefined;
  isHeading: boolean;
  severity: number | null;
  isUnderPraise: boolean;
}

/** Where a place stands alone after a list item that has none, as a permalink does, that item's line. */
export function itemAbove(lines: Line[], number: number): number | undefined {
  const isAlone = ({ text, cited }: Line) =>
    cited && `${text.slice(0, cited.from)}${text.slice(cited.to)}`.trim() === "";
  const next = lines[number + 1];
  if (!isAlone(lines[number] as Line) || (next?.text.trim() && !next.cited && !LIST_ITEM.test(next.text)))
    return undefined;
  for (let above = number - 1; above >= Math.max(0, number - MAX_BODY_LINES); above--) {
    const line = lines[above] as Line;
    if (line.cited && !isAlone(line)) return undefined;
    if (LIST_ITEM.test(line.text)) return above;
  }
  return undefined;
}

type Wording = { text: string; isStructured: boolean; severity?: number | null };

export function itemWording(lines: Line[]): Wording {
  return { text: joined(lines.map(({ text }) => text)).replace(LIST_ITEM, ""), isStructured: true };
}

/** A finding's words: the rest of its line, and what follows up to the next finding, heading or list item. */
export function wordingAt(lines: Line[], number: number, { from, to }: Citation): Wording {
  const { text } = lines[number] as Line;
  const before = text.slice(0, from);
  const after = text.slice(to).replace(/^(\s*[`*):,|\]—–-]+(?=\s|$)|[`*):,|\]—–-]+)*\s*/, "");
  const { label, rest } = labelOf(before.replace(/^\s*\d+[.)] /, ""));
  const startsWithPlace = BULLET.test(label ? rest : before);
  const first = startsWithPlace ? after : text.replace(/^\s*\d+[.)] /, "");
  const body: string[] = [];
  for (const line of lines.slice(number + 1, number + MAX_BODY_LINES)) {
    const hasWords = joined([first, ...body]) !== "";
    if (line.cited || (hasWords && (line.isHeading || LIST_ITEM.test(line.text)))) break;
    body.push(line.text);
  }
  const isStructured = startsWithPlace && after !== "";
  return { text: joined([first, ...body]), isStructured, severity: severityOfWords(label) };
}

const joined = (lines: string[]) => lines.join("\n").trim().slice(0, MAX_TEXT_LENGTH);
