import { isCode } from "../../../repository/code/normalize.ts";
import type { FileDiff } from "../../../repository/diffs/parse-diff.ts";
import { isConventionalTest } from "../../../repository/history/test-files.ts";
import type { CodeLocation, Finding, ReviewKey } from "../key.ts";
import { editedPlaces } from "../places.ts";
import { MAX_RANGE_LINES, matchPlaces } from "./match-places.ts";

/** What the location judge gives a review that reads nothing, and flags every edit or only the longest edit of code. */
export function blanketOf(findings: Pick<Finding, "places">[], files: FileDiff[]): ReviewKey["blanket"] {
  const length = ({ startLine, endLine }: CodeLocation) => endLine - startLine + 1;
  const everything = editedPlaces(files).flatMap((place) =>
    Array.from({ length: Math.ceil(length(place) / MAX_RANGE_LINES) }, (_, index) => {
      const startLine = place.startLine + index * MAX_RANGE_LINES;
      return { ...place, startLine, endLine: Math.min(place.endLine, startLine + MAX_RANGE_LINES - 1) };
    }),
  );
  const [longest] = everything
    .filter(({ path }) => isCode(path) && !isConventionalTest(path))
    .sort((a, b) => length(b) - length(a));
  const foundBy = (places: (CodeLocation | undefined)[]) =>
    matchPlaces(findings, places).filter((match) => match !== undefined).length;
  return { points: everything.length, found: foundBy(everything), guessed: foundBy([longest]) };
}
