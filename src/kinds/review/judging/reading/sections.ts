import { severityOfWords } from "./severity.ts";

const HEADING = /^\s*(#+)(?: (.*))?$/;
/** As in `**Nits**` and `Minor issues:`. */
const LABEL_LINE = /^(?:\*\*([^*]{1,60})\*\*:?|([\p{L} -]{1,40}):)\s*$/u;
const FILLER =
  /\b(comments?|issues?|suggestions?|notes?|findings?|remarks?|severity|priority|points?|items?|and|or)\b/g;
const SET_ASIDE = /^(additional comments|duplicate comments|(comments )?suppressed( comments| due to low confidence))$/;
const PRAISING = /^(strengths|positives?( aspects| notes)?|praise|highlights|what('s| is| looks) good|what i liked?)$/;

/** What the headings above a line say of the remarks under them. */
export class Sections {
  private open: { level: number; severity: number | null; isPraise: boolean }[] = [];

  /** Takes the next line, and says whether it is a heading. */
  read(line: string): boolean {
    const [, hashes, headed = ""] = HEADING.exec(line) ?? [];
    const [, bold, plain] = LABEL_LINE.exec(line) ?? [];
    const title = hashes ? headed : (bold ?? plain);
    if (title === undefined) return false;
    const level = hashes?.length ?? Number.POSITIVE_INFINITY;
    const words = title
      .toLowerCase()
      .replace(/[^\p{L}'-]+/gu, " ")
      .trim();
    this.open = this.open.filter((section) => section.level < level);
    this.open.push({ level, severity: severityOfTitle(words), isPraise: PRAISING.test(words) });
    return true;
  }

  get severity(): number | null {
    return this.open.findLast(({ severity }) => severity !== null)?.severity ?? null;
  }

  get isPraise(): boolean {
    return this.open.at(-1)?.isPraise ?? false;
  }
}

/** A title rates its section only if it says nothing else. "Optional argument is ignored" does not. */
function severityOfTitle(title: string): number | null {
  if (SET_ASIDE.test(title)) return 1;
  const ratings = title.replace(FILLER, "").split(" ").filter(Boolean).map(severityOfWords);
  return ratings.length === 0 || ratings.includes(null) ? null : Math.max(...(ratings as number[]));
}
