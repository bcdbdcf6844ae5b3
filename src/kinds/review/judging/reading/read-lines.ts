import { posix } from "node:path";
import { placeText } from "../../places.ts";
import { MAX_TEXT_LENGTH, type ParsedFinding, placeOf } from "./remark.ts";

const RANGE = /L?(\d+)(?:\s?(?:-|–|to|\.\.)\s?L?(\d+))?/.source;
/** As in `a.py:3`, `a.py#L3`, `a.py(3)`, `a.py L3`, `a.py, at line 3`, and a table's next cell. */
const PATH_TO_LINE = /:|#(?=L)|\(|,? \(?(?=L\d)|[,:]? (?:\(|(?:at|on|around) )?[Ll]ines? | *\| */.source;
const COLUMN = /[:,]\d+(?=[:)])/.source;
const AFTER_PATH = new RegExp(`^[\`*"']*(?:${PATH_TO_LINE})${RANGE}(?:${COLUMN})?`);
const BEFORE_PATH = new RegExp(`\\b[Ll]ines? ${RANGE} (?:of|in) [\`*"']*$`);
const UNDER_HEADING = new RegExp(`^[\\s*#>|-]*(?:\\d+\\. )?\\**(?:[Ll]ines?[:* ]+|(?=L\\d))${RANGE}`);
const PATH = /[\p{L}\p{N}_@.+/\\[\]-]+/gu;
/** What may stand before the place in a line that is a finding and nothing else. */
const BULLET = /^[\s*#>|`[+-]*(\d+[.)] )?[\s*`[]*$/;

/**
 * The findings in plain text: each line's first mention of a place, unless it repeats one or is indented under one.
 * `isStructured` is true where the line starts with its place and goes on to say something.
 */
export function readLines(text: string, paths: string[]): (ParsedFinding & { isStructured: boolean })[] {
  const found = new Map<string, ParsedFinding & { isStructured: boolean }>();
  const lines = text.split("\n").map((line) => line.slice(0, MAX_TEXT_LENGTH));
  let heading = "";
  let depth = Number.POSITIVE_INFINITY;
  for (const [number, line] of lines.entries()) {
    const indent = line.search(/\S/);
    if (indent < 0 || indent > depth) continue;
    const named = pathsIn(line, paths);
    const cited = named.map((name) => citation(line, name)).find(Boolean) ?? underHeading(line, heading);
    heading = named[0]?.path ?? heading;
    depth = cited ? indent : Number.POSITIVE_INFINITY;
    if (!cited) continue;
    const before = line.slice(0, cited.from);
    const after = line.slice(cited.to).replace(/^[\s`*):,|\]—–-]+/, "");
    const startsWithPlace = BULLET.test(before);
    const isStructured = startsWithPlace && after !== "";
    const wording = startsWithPlace ? after || (lines[number + 1] ?? "") : line;
    const remark = {
      text: wording.trim(),
      place: cited.place,
      type: null,
      severity: null,
      isStructured,
    };
    // Two structured lines are two findings, even at one place. A mention in prose only refers to a finding.
    const name = placeText(cited.place);
    if (!found.has(name)) found.set(name, remark);
    else if (isStructured) found.set(found.get(name)?.isStructured ? `${name} ${number}` : name, remark);
  }
  return [...found.values()];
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
  const match = path ? UNDER_HEADING.exec(line) : null;
  return match && { place: placeIn(path, match), from: 0, to: match[0].length };
}

function placeIn(path: string, [, start, end = start]: RegExpExecArray) {
  return placeOf(path, [Number(start), Number(end)]);
}
