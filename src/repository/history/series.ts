import { DAY_MS } from "../../common/dates.ts";
import { declaredNames } from "../code/declared-names.ts";
import type { Hunk } from "../diffs/hunks.ts";
import type { Footprint } from "./footprints.ts";

/** A follow-up comes at most this long after the latest change of its series. */
const LONGEST_PAUSE_MS = 30 * DAY_MS;
export const LONGEST_SERIES_MS = 90 * DAY_MS;
const MOST_CHANGES = 20;
/** A message that names more is a release's, or a list of chores. */
const MOST_REFERENCES = 3;
/** Shorter lines, such as `return None`, are everywhere. */
const SHORTEST_LINE = 12;

const REFERENCE = /(?<![\w/])(?:#|GH-)(\d+)\b/gi;
/** A name of several words. One of a single word, such as `run`, means different things in different places. */
const COMPOUND = /[a-z\d](_[a-z]|[A-Z])/;

interface Series {
  parts: Footprint[];
  /** The issues and pull requests that its messages name. */
  references: Set<string>;
  /** The lines that it wrote, each with its file. */
  lines: Set<string>;
  /** The files that it created. */
  files: Set<string>;
  /** The functions and types that it declared. */
  names: Set<string>;
}

/**
 * Sorts changes, oldest first, into series: a feature with the changes that completed it, or a fix with its follow-ups.
 * A change continues a recent series if it names the same issue, or if most of its edits build on that series' code.
 * Every change is in one series, which may hold no other.
 */
export async function findSeries(
  footprints: AsyncIterable<Footprint> | Iterable<Footprint>,
  isTest: (path: string) => boolean,
): Promise<Footprint[][]> {
  const all: Footprint[][] = [];
  let open: Series[] = [];
  for await (const footprint of footprints) {
    open = open.filter((series) => isOpenAt(series, Date.parse(footprint.change.date)));
    let series = continuedBy(footprint, open, isTest);
    if (!series) {
      series = { parts: [], references: new Set(), lines: new Set(), files: new Set(), names: new Set() };
      open.push(series);
      all.push(series.parts);
    }
    extend(series, footprint, isTest);
  }
  return all;
}

function isOpenAt({ parts }: Series, time: number): boolean {
  const ages = parts.map(({ change }) => time - Date.parse(change.date));
  return parts.length < MOST_CHANGES && Math.min(...ages) <= LONGEST_PAUSE_MS && Math.max(...ages) <= LONGEST_SERIES_MS;
}

function continuedBy(footprint: Footprint, open: Series[], isTest: (path: string) => boolean): Series | undefined {
  const references = referencesOf(footprint);
  const named = open.findLast((series) => references.some((reference) => series.references.has(reference)));
  if (named) return named;

  // New tests stand beside the latest ones whatever they are about, so tests decide only where there is no other code.
  const source = footprint.files.filter(({ path }) => !isTest(path));
  const places = (source.length > 0 ? source : footprint.files).flatMap(({ oldPath, hunks }) =>
    hunks.map((hunk) => placeOf(oldPath, hunk)),
  );
  const ranked = open
    .map((series) => ({ series, built: places.filter((place) => buildsOn(place, series)).length }))
    .sort((a, b) => a.built - b.built);
  const best = ranked.at(-1);
  return best && best.built > places.length / 2 ? best.series : undefined;
}

interface Place {
  path: string;
  /** The old lines that a hunk rewrites or, if it only adds, those on both sides of it. */
  lines: string[];
  isRewrite: boolean;
  /** It only adds to the end of its file. */
  isAppended: boolean;
  /** The words that it brings. */
  words: string[];
}

function placeOf(path: string, hunk: Hunk): Place {
  const removed = distinctive(path, marked(hunk, "-"));
  const isRewrite = removed.length > 0;
  const oldWords = new Set(marked(hunk, "-").flatMap(wordsOf));
  const last = hunk.lines.findLast((line) => /^[-+ ]/.test(line));
  return {
    path,
    lines: isRewrite ? removed : distinctive(path, marked(hunk, " ")),
    isRewrite,
    isAppended: marked(hunk, "-").length === 0 && last?.startsWith("+") === true,
    words: marked(hunk, "+")
      .flatMap(wordsOf)
      .filter((word) => !oldWords.has(word)),
  };
}

function buildsOn({ path, lines, isRewrite, isAppended, words }: Place, series: Series): boolean {
  if (words.some((word) => series.names.has(word))) return true;
  // New code goes to the end of a file, after the latest code, whatever that is about.
  if (isAppended && !series.files.has(path)) return false;
  const own = lines.filter((line) => series.lines.has(line)).length;
  const needed = isRewrite ? lines.length / 2 : lines.length;
  return own > 0 && own >= needed;
}

function extend(series: Series, footprint: Footprint, isTest: (path: string) => boolean): void {
  series.parts.push(footprint);
  for (const reference of referencesOf(footprint)) series.references.add(reference);

  // What was only moved or formatted stays its first author's.
  const removed = footprint.files.flatMap(({ hunks }) => hunks.flatMap((hunk) => marked(hunk, "-")));
  const oldText = removed.map(essenceOf).join("");
  const oldWords = new Set(removed.flatMap(wordsOf));
  for (const { path, status, hunks } of footprint.files) {
    if (status === "added") series.files.add(path);
    const written = hunks.flatMap((hunk) => marked(hunk, "+")).filter((line) => !oldText.includes(essenceOf(line)));
    for (const line of distinctive(path, written)) series.lines.add(line);
    if (isTest(path)) continue;
    for (const name of declaredNames(written)) if (COMPOUND.test(name) && !oldWords.has(name)) series.names.add(name);
  }
}

function referencesOf({ change }: Footprint): string[] {
  const numbers = [...change.messages.join("\n").matchAll(REFERENCE)].map(([, number]) => number as string);
  const distinct = [...new Set(numbers)];
  return distinct.length > MOST_REFERENCES ? [] : distinct;
}

function marked({ lines }: Hunk, mark: "+" | "-" | " "): string[] {
  return lines.filter((line) => line.startsWith(mark)).map((line) => line.slice(1));
}

function distinctive(path: string, lines: string[]): string[] {
  return lines.map(essenceOf).flatMap((line) => (line.length >= SHORTEST_LINE ? `${path}\0${line}` : []));
}

/** A line without what a formatter may change. */
function essenceOf(line: string): string {
  return line.replace(/[\s"'(),;]/g, "");
}

function wordsOf(line: string): string[] {
  return line.match(/\w+/g) ?? [];
}
