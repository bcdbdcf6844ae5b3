import { withoutThinking } from "../../common/words.ts";
import type { Ending } from "../../domain/attempt.ts";
import { editsIn, parseDiff } from "../../repository/diffs/parse-diff.ts";
import { brokeOff } from "../broke-off.ts";
import { readReview } from "./judging/reading/read-review.ts";
import type { Review } from "./key.ts";

const LONGEST_REVIEW = 500_000;
const REPORT = /^review(_report)?\.(md|json|txt)$/i;

/** The report that an agent wrote, or else its reply. */
export async function collect({
  edits,
  reply,
  ending,
}: {
  edits: Buffer;
  reply: string;
  ending: Ending;
}): Promise<Review> {
  const reports = parseDiff(edits.toString()).filter(({ path, status }) => status === "added" && REPORT.test(path));
  const written = reports
    .map(({ hunks }) =>
      editsIn(hunks)
        .flatMap(({ added }) => added)
        .join("\n"),
    )
    .find((text) => text.trim());
  const review = (written ?? reply).slice(0, LONGEST_REVIEW);
  // Silence is an approval only from an agent that came to its end.
  if (withoutThinking(review).trim() === "")
    return { review: ending.how === "finished" && review.trim() === "" ? "" : null };
  // What a failing program prints is mostly its error. A linter fails when it has findings, and they are in the form.
  return { review: written === undefined && brokeOff(ending) && !readReview(review, []).isInForm ? null : review };
}
