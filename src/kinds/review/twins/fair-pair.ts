import { editsIn, lineAfter, reversed } from "../../../repository/diffs/hunks.ts";
import { type FileDiff, parseDiff } from "../../../repository/diffs/parse-diff.ts";
import { readDiff } from "../../../repository/diffs/read-diff.ts";
import type { GitOptions } from "../../../repository/git.ts";
import { blanketOf } from "../judging/blanket.ts";
import type { CodeLocation } from "../key.ts";
import { linesIn, MAX_CHARACTERS, shownDiff } from "../mining/shown-diff.ts";
import { distance, editedPlaces, placeOfEdit } from "../places.ts";

/** A faulty change, and what is known of where its defect is. */
export interface Original {
  change: string;
  base: string;
  /** The lines that blame gives for the defect. */
  blamed: CodeLocation[];
  /** The edits whose undoing makes the defect's test pass. */
  needed: CodeLocation[];
}

export type Unfair = "other-size" | "no-place" | "undoes-edit";

const MOST_GROWTH = 1.4;
const SPARE_LINES = 10;
/** The lines of context that a diff shows. */
const SHOWN_LINES = 3;

/** Where the defect is in the original and where its repair is in the twin, or why the two would not test a reviewer. */
export async function placesInPair(
  options: GitOptions,
  original: Original,
  twin: string,
): Promise<{ places: CodeLocation[]; twinPlaces: CodeLocation[] } | Unfair> {
  const twinDiff = await shownDiff(options, original.base, twin);
  const twinFiles = parseDiff(twinDiff);
  const files = parseDiff(await shownDiff(options, original.base, original.change));
  const sizes = [linesIn(files), linesIn(twinFiles)];
  if (twinDiff.length > MAX_CHARACTERS || Math.max(...sizes) > MOST_GROWTH * Math.min(...sizes) + SPARE_LINES)
    return "other-size";

  const repair = await readDiff(options, original.change, twin, { context: 0 });
  const edited = editedPlaces(files);
  const repaired = repair
    .flatMap(({ path, hunks }) => reversed(editsIn(hunks)).map((edit) => placeOfEdit(path, edit)))
    .filter((place) => edited.some((edit) => distance(edit, place) <= SHOWN_LINES));
  // A blamed line that the twin leaves as it was is no part of the defect.
  const blamed = original.blamed.filter((place) => repaired.some((edit) => distance(edit, place) <= SHOWN_LINES));
  const places = [blamed, repaired, original.needed].find(({ length }) => length > 0);
  if (!places) return "no-place";

  const twinPlaces = places.map((place) => placeAfter(repair, place));
  const inOriginal = blanketOf([{ places }], files);
  const inTwin = blanketOf([{ places: twinPlaces }], twinFiles);
  // Otherwise a reviewer that reads nothing, and flags every edit or the longest one, would pass the pair.
  if (inTwin.found === 0 || inOriginal.guessed > inTwin.guessed) return "undoes-edit";
  return { places, twinPlaces };
}

/** The lines that a place became, with all that the repair wrote into it. */
function placeAfter(repair: FileDiff[], place: CodeLocation): CodeLocation {
  const { path } = place;
  const edits = editsIn(repair.find((file) => file.path === path)?.hunks ?? []);
  const within = edits.filter((edit) => reversed([edit]).some((old) => distance(placeOfEdit(path, old), place) === 0));
  const lines = [
    ...[place.startLine, place.endLine].map((line) => lineAfter(edits, line).line),
    ...within.map((edit) => placeOfEdit(path, edit)).flatMap(({ startLine, endLine }) => [startLine, endLine]),
  ];
  return { path, startLine: Math.min(...lines), endLine: Math.max(...lines) };
}
