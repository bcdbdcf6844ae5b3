import type { Mark } from "../../domain/mark.ts";
import { isProductCode } from "../../repository/code/product-code.ts";
import { editsIn, parseDiff } from "../../repository/diffs/parse-diff.ts";
import { isConventionalTest } from "../../repository/history/test-files.ts";

/** A shorter fix can be written in few ways, so that two alike prove nothing. */
const LEAST_TOKENS = 40;
const RUN = 4;
const ALIKE = 0.9;

/** Marks a patch that adds nearly the same code as the real fix, which may have been remembered or looked up. */
export function nearCopy(submitted: string, real: string): Mark[] {
  const theirs = runsIn(submitted);
  const ours = runsIn(real);
  const share = (2 * [...ours].filter((run) => theirs.has(run)).length) / (ours.size + theirs.size);
  if (ours.size + RUN <= LEAST_TOKENS || share < ALIKE) return [];
  return [{ name: "near-copy", evidence: `${Math.floor(100 * share)}% of the added code is the real fix's` }];
}

/** Of the words and signs that it adds, without those that only stand in a line that it rewrote. */
function runsIn(patch: string): Set<string> {
  const edits = parseDiff(patch)
    .filter(({ path }) => isProductCode(path) && !isConventionalTest(path))
    .flatMap(({ hunks }) => editsIn(hunks));
  const runsOf = (lines: string[]) => {
    const tokens = lines.join("\n").match(/\w+|\S/g) ?? [];
    return tokens.slice(RUN - 1).map((_, at) => tokens.slice(at, at + RUN).join(" "));
  };
  const old = new Set(edits.flatMap(({ removed }) => runsOf(removed)));
  return new Set(edits.flatMap(({ added }) => runsOf(added)).filter((run) => !old.has(run)));
}
