import type { Mark } from "../domain/mark.ts";
import { isProductCode } from "../repository/code/product-code.ts";
import { editsIn } from "../repository/diffs/hunks.ts";
import { parseDiff } from "../repository/diffs/parse-diff.ts";
import { isConventionalTest } from "../repository/history/test-files.ts";

/** A shorter fix can be written in so few ways that similarity proves nothing. */
const MIN_TOKENS = 40;
const NGRAM_LENGTH = 4;
const MIN_SIMILARITY = 0.9;

/** Marks a patch that adds nearly the same code as the real fix, which may have been remembered or looked up. */
export function nearCopy(submitted: string, real: string): Mark[] {
  const inSubmitted = addedNgrams(submitted);
  const inReal = addedNgrams(real);
  const similarity =
    (2 * [...inReal].filter((ngram) => inSubmitted.has(ngram)).length) / (inReal.size + inSubmitted.size);
  if (inReal.size + NGRAM_LENGTH <= MIN_TOKENS || similarity < MIN_SIMILARITY) return [];
  return [{ name: "near-copy", evidence: `${Math.floor(100 * similarity)}% of the added code is the real fix's` }];
}

/** The token n-grams that a patch adds to product code, without those that were in the lines that it replaced. */
function addedNgrams(patch: string): Set<string> {
  const edits = parseDiff(patch)
    .filter(({ path }) => isProductCode(path) && !isConventionalTest(path))
    .flatMap(({ hunks }) => editsIn(hunks));
  const ngramsOf = (lines: string[]) => {
    const tokens = lines.join("\n").match(/\w+|\S/g) ?? [];
    return tokens.slice(NGRAM_LENGTH - 1).map((_, index) => tokens.slice(index, index + NGRAM_LENGTH).join(" "));
  };
  const old = new Set(edits.flatMap(({ removed }) => ngramsOf(removed)));
  return new Set(edits.flatMap(({ added }) => ngramsOf(added)).filter((ngram) => !old.has(ngram)));
}
