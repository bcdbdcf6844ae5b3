import { withoutThinking } from "../../common/without-thinking.ts";
import type { Ending } from "../../domain/attempt.ts";
import { editsIn } from "../../repository/diffs/hunks.ts";
import { parseDiff } from "../../repository/diffs/parse-diff.ts";
import { stoppedEarly } from "../stopped-early.ts";
import { readReview } from "./judging/reading/read-review.ts";
import type { Review } from "./key.ts";

const MAX_REVIEW_LENGTH = 500_000;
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
  const review = (written ?? reply).slice(0, MAX_REVIEW_LENGTH);
  // An empty review is an approval only if the agent finished.
  if (withoutThinking(review).trim() === "") {
    const isApproval = ending.how === "finished" && review.trim() === "";
    return { review: isApproval ? "" : null };
  }
  // A program that fails mostly prints only its error. But a linter fails when it has findings, and those are structured.
  const isOnlyError = written === undefined && stoppedEarly(ending) && !readReview(review, []).isStructured;
  return { review: isOnlyError ? null : review };
}
