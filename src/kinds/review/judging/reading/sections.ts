import { severityOfWords } from "./severity.ts";

const HEADING = /^\s*(#+)(?: (.*))?$/;
/** As in `**Nits**` and `Minor issues:`. */
const LABEL_LINE = /^(?:\*\*([^*]{1,60})\*\*:?|([\p{L} -]{1,40}):)\s*$/u;
/** As in `One thing to mend, though:`. It is no heading, but ends what a label began. */
const CAPTION = /^\p{L}[\p{L} ,'’-]*:\s*$/u;
/** A line that starts so is under no earlier heading of nits or praise. */
const DEFECT_LABEL = /^(#+ )?(\*\*)?(bugs?|defects?|problems?|blockers?)(\*\*|:|\s*$)/i;
const FILLER =
  /\b(comments?|issues?|suggestions?|notes?|findings?|remarks?|severity|priority|points?|items?|and|or)\b/g;
const SET_ASIDE = /^(additional comments|duplicate comments|(comments )?suppressed( comments| due to low confidence))$/;
const PRAISING = /^(strengths|positives?( aspects| notes)?|praise|highlights|what('s| is| looks) good|what i liked?)$/;

/** What the headings above a line say of the remarks under them. */
export class Sections {
  private open: { level: number; severity: number | null; isPraise: boolean }[] = [];

  /** Takes the next line, and says whether it is a heading. */
  read(line: string): boolean {
    if (DEFECT_LABEL.test(line)) this.open = this.open.filter(({ severity, isPraise }) => severity !== 1 && !isPraise);
    if (CAPTION.test(line)) this.open = this.open.filter(({ level }) => Number.isFinite(level));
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
    this.open.push({ level, ...meaningOfTitle(words) });
    return true;
  }

  get severity(): number | null {
    return this.open.findLast(({ severity }) => severity !== null)?.severity ?? null;
  }

  get isPraise(): boolean {
    return this.open.at(-1)?.isPraise ?? false;
  }
}

/** What a title in lower case says of the remarks under it. */
export function meaningOfTitle(title: string): { severity: number | null; isPraise: boolean } {
  return { severity: severityOfTitle(title), isPraise: PRAISING.test(title) };
}

/** A title rates its section only if it says nothing else. "Optional argument is ignored" does not. */
function severityOfTitle(title: string): number | null {
  if (SET_ASIDE.test(title)) return 1;
  const ratings = title.replace(FILLER, "").split(" ").filter(Boolean).map(severityOfWords);
  return ratings.length === 0 || ratings.includes(null) ? null : Math.max(...(ratings as number[]));
}
