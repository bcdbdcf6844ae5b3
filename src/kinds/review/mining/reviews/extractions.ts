import { z } from "zod";
import { groupBy } from "../../../../common/memo.ts";
import { TypeCode } from "../../types.ts";

/** A problem as one reading of the discussion gives it. Comments and revisions go by their numbers. */
const Action = z.object({
  comment: z.number().int(),
  summary: z.string(),
  type: TypeCode,
  severity: z.number().int().min(1).max(10),
  path: z.string(),
  startLine: z.number().int(),
  endLine: z.number().int(),
  isInLaterCode: z.boolean(),
  revision: z.number().int().nullable(),
  resolution: z.string(),
});
export type Action = z.infer<typeof Action>;

export function extractionSchema(comments: number, revisions: number) {
  const exists = (number: number, count: number) => number >= 1 && number <= count;
  return z
    .object({ problems: z.array(Action), hasUnmendedProblem: z.boolean() })
    .refine(
      ({ problems }) =>
        problems.every(
          ({ comment, revision }) => exists(comment, comments) && (revision === null || exists(revision, revisions)),
        ),
      `Comments run from 1 to ${comments}, and ${revisions > 0 ? `revisions from 1 to ${revisions}` : "there is no revision"}.`,
    );
}

export const READINGS = 3;

/**
 * What the readings agree on. Two give the same problem if they cite the same comment. At least one problem must be in
 * all of them, and each that is kept is in most, with the type that most give. Undefined where they do not agree.
 */
export function agreedActions(readings: Action[][], paper: boolean): Action[] | undefined {
  if (readings.every(({ length }) => length === 0)) return [];
  if (readings.some(({ length }) => length === 0)) return undefined;
  // The paper's code asks no more, and takes the longest reading.
  if (paper) return readings.toSorted((a, b) => b.length - a.length)[0];
  const named = readings.flatMap((reading) =>
    [...groupBy(reading, ({ comment }) => comment).values()].flatMap((own) =>
      own
        .sort((a, b) => a.path.localeCompare(b.path) || a.startLine - b.startLine)
        .map((action, index) => ({ action, name: `${action.comment} ${index}` })),
    ),
  );
  const votes = [...groupBy(named, ({ name }) => name).values()].map((own) => own.map(({ action }) => action));
  if (!votes.some(({ length }) => length === readings.length)) return undefined;
  const share = (alike: Action[], { type }: Action) => alike.filter((other) => other.type === type).length;
  return votes
    .filter(({ length }) => 2 * length > readings.length)
    .map((alike) => alike.toSorted((a, b) => share(alike, b) - share(alike, a))[0] as Action);
}
