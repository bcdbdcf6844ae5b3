import { posix } from "node:path";
import { placeText } from "../../places.ts";
import { MAX_TEXT_LENGTH, type ParsedFinding, placeOf } from "./remark.ts";
import { Sections } from "./sections.ts";
import { severityIn } from "./severity.ts";
import { itemAbove, itemWording, type Line, wordingAt } from "./wording.ts";

const RANGE = /L?(\d+)(?:\s?(?:-|–|to|\.\.)\s?L?(\d+))?/.source;
/** As in `a.py:3`, `a.py#L3`, `a.py(3)`, `a.py L3`, `a.py, at line 3`, and a table's next cell. */
const PATH_TO_LINE = /:|#(?=L)|\(|,? \(?(?=L\d)|[,:]? (?:\(|(?:at|on|around) )?[Ll]ines? | *\| */.source;
const COLUMN = /[:,]\d+(?=[:)])/.source;
const AFTER_PATH = new RegExp(`^[\`*"']*(?:${PATH_TO_LINE})${RANGE}(?:${COLUMN})?`);
const BEFORE_PATH = new RegExp(`\\b[Ll]ines? ${RANGE} (?:of|in) [\`*"']*$`);
const UNDER_HEADING = new RegExp(`^[\\s*#>|-]*(?:\\d+\\. )?\\**(?:[Ll]ines?[:* ]+|(?=L\\d))${RANGE}`);
const PATH = /[\p{L}\p{N}_@.+/\\[\]-]+/gu;
/** As in `` `2-3`: text `` under a file's name. */
const BARE_RANGE = new RegExp(`^\\s*\`${RANGE}\`(?=:)`);
/** A finding that links to more places is matched by its first ones, so that it cannot cover the whole change. */
const MAX_OTHER_PLACES = 2;

type LineFinding = ParsedFinding & { isStructured: boolean };

/**
 * The findings in plain text: each line's first mention of a place, unless it repeats one or is indented under one.
 * `isStructured` is true where the line starts with its place and goes on to say something.
 */
export function readLines(text: string, paths: string[]): LineFinding[] {
  const lines = scan(text, paths);
  const found = new Map<string, LineFinding>();
  const byItem = new Map<number, LineFinding>();
  for (const [number, { cited, severity, isUnderPraise }] of lines.entries()) {
    if (!cited) continue;
    const item = itemAbove(lines, number);
    const earlier = item === undefined ? undefined : byItem.get(item);
    if (earlier) {
      earlier.alsoAt = [...(earlier.alsoAt ?? []), cited.place].slice(0, MAX_OTHER_PLACES);
      continue;
    }
    const wording = item === undefined ? wordingAt(lines, number, cited) : itemWording(lines.slice(item, number));
    const remark: LineFinding = {
      text: wording.text,
      place: cited.place,
      type: null,
      severity: severityIn(wording.text) ?? wording.severity ?? severity,
      isStructured: wording.isStructured,
      ...(isUnderPraise && { isUnderPraise }),
    };
    if (item !== undefined) byItem.set(item, remark);
    // Two structured lines are two findings, even at one place. A mention in prose only refers to a finding.
    const name = placeText(cited.place);
    if (!found.has(name)) found.set(name, remark);
    else if (remark.isStructured) found.set(found.get(name)?.isStructured ? `${name} ${number}` : name, remark);
  }
  return [...found.values()];
}

/** Finds each line's place and section. */
function scan(text: string, paths: string[]): Line[] {
  const sections = new Sections();
  let file = "";
  let depth = Number.POSITIVE_INFINITY;
  let isUnderFileHeading = false;
  let isInCode = false;
  return text.split("\n").map((whole) => {
    const line = whole.slice(0, MAX_TEXT_LENGTH);
    const indent = line.search(/\S/);
    // A block that names no language may hold the review itself.
    if (/^\s*```/.test(line)) isInCode = !isInCode && /```(?!text|txt|plain|markdown|md|console)\w/.test(line);
    const isRead = !isInCode && indent >= 0 && indent <= depth;
    const isHeading = isRead && sections.read(line);
    let cited: Line["cited"];
    if (isRead) {
      const named = pathsIn(line, paths);
      cited = named.map((name) => citation(line, name)).find(Boolean) ?? underHeading(line, file);
      // A finding under a file's heading may mention another file.
      if (isHeading || !isUnderFileHeading) file = named[0]?.path ?? file;
      if (isHeading && named.length > 0) isUnderFileHeading = line.trimStart().startsWith("#");
      depth = cited ? indent : Number.POSITIVE_INFINITY;
    }
    return { text: line, cited, isHeading, severity: sections.severity, isUnderPraise: sections.isPraise };
  });
}

/** A word is a path if it has a changed file's name or extension, or a folder and any extension. */
function pathsIn(line: string, paths: string[]): { path: string; index: number }[] {
  const spaced = paths
    .filter((path) => /[ ()]/.test(path) && line.includes(path))
    .map((path) => ({ path, index: line.indexOf(path) }));
  const words = [...line.matchAll(PATH)].map(({ 0: word, index }) => {
    const isLink = word.startsWith("[") && !word.includes("]");
    return { path: word.slice(Number(isLink)).replace(/\.+$/, ""), index: index + Number(isLink) };
  });
  const isFile = ({ path }: { path: string }) => {
    const { base, ext } = posix.parse(path.replaceAll("\\", "/"));
    const hasEnding = /^\.[a-z]\w{0,9}$/i.test(ext);
    const isLike = (known: string) => posix.basename(known) === base || (hasEnding && known.endsWith(ext));
    return !path.startsWith("//") && (paths.some(isLike) || (hasEnding && (paths.length === 0 || base !== path)));
  };
  return [...spaced, ...words.filter(isFile)];
}

function citation(line: string, { path, index }: { path: string; index: number }) {
  const end = index + path.length;
  const after = AFTER_PATH.exec(line.slice(end));
  const match = after ?? BEFORE_PATH.exec(line.slice(0, index));
  return (
    match && { place: placeIn(path, match), from: after ? index : match.index, to: end + (after?.[0].length ?? 0) }
  );
}

function underHeading(line: string, path: string) {
  const match = path ? (UNDER_HEADING.exec(line) ?? BARE_RANGE.exec(line)) : null;
  return match && { place: placeIn(path, match), from: 0, to: match[0].length };
}

function placeIn(path: string, [, start, end = start]: RegExpExecArray) {
  return placeOf(path, [Number(start), Number(end)]);
}
