import type { Block, LineNote } from "../../domain/block.ts";
import type { Task } from "../../domain/task.ts";
import { readReview } from "./judging/reading/read-review.ts";
import type { Review, ReviewKey } from "./key.ts";
import { typeLabel } from "./types.ts";

const NOWHERE = { path: null, startLine: 0, endLine: 0 };

export const present = {
  reference({ key: { findings, repaired } }: Task<ReviewKey>): Block[] {
    if (repaired) {
      const notes = repaired.places.map((place) => ({ ...place, text: `Repaired here. ${repaired.summary}` }));
      return [{ type: "notes", title: "A repaired twin: only an objection to the repair counts", notes }];
    }
    if (findings.length === 0) return [{ type: "text", title: "", text: "The change has no known problem." }];
    const notes = findings.flatMap(({ type, summary, places: [first = NOWHERE, ...others] }, index): LineNote[] => [
      { ...first, text: `Problem ${index + 1}${type ? ` (${typeLabel(type)})` : ""}: ${summary}` },
      ...others.map((place) => ({ ...place, text: `Problem ${index + 1}, here too.` })),
    ]);
    const fixes = findings.flatMap(({ mended }, index): Block[] =>
      mended?.snippet ? [{ type: "diff", title: `How problem ${index + 1} was fixed`, text: mended.snippet }] : [],
    );
    return [{ type: "notes", title: "Known problems", notes }, ...fixes];
  },

  submission({ key }: Task<ReviewKey>, { review }: Review): Block[] {
    const whole: Block = {
      type: "text",
      title: "The review as it was written",
      text: review?.trim() || "It said nothing.",
    };
    const notes = readReview(review ?? "", key.paths).remarks.map(({ place, text }) => ({
      ...(place ?? NOWHERE),
      text,
    }));
    return notes.some(({ path }) => path) ? [{ type: "notes", title: "Its findings", notes }, whole] : [whole];
  },
};
