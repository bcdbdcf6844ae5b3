import { z } from "zod";
import { groupBy } from "../../../../common/grouping.ts";
import { TypeCode } from "../../types.ts";

/** A problem that a model extracted from a discussion. `comment` and `revision` are their numbers in the prompt. */
const ExtractedProblem = z.object({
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
export type ExtractedProblem = z.infer<typeof ExtractedProblem>;

export function extractionSchema(comments: number, revisions: number) {
  const exists = (number: number, count: number) => number >= 1 && number <= count;
  return z
    .object({ problems: z.array(ExtractedProblem), hasUnmendedProblem: z.boolean() })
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
 * The problems that the readings agree on, or undefined if they do not agree. Two readings give the same problem if they
 * cite the same comment. One problem at least must be in all readings. Each that is in most is kept, with the type that
 * most give it.
 */
export function agreedProblems(readings: ExtractedProblem[][], paper: boolean): ExtractedProblem[] | undefined {
  if (readings.every(({ length }) => length === 0)) return [];
  if (readings.some(({ length }) => length === 0)) return undefined;
  // The paper's code asks no more, and takes the longest reading.
  if (paper) return readings.toSorted((a, b) => b.length - a.length)[0];
  const named = readings.flatMap((reading) =>
    [...groupBy(reading, ({ comment }) => comment).values()].flatMap((group) =>
      group
        .sort((a, b) => a.path.localeCompare(b.path) || a.startLine - b.startLine)
        .map((problem, index) => ({ problem, name: `${problem.comment} ${index}` })),
    ),
  );
  const votes = [...groupBy(named, ({ name }) => name).values()].map((group) => group.map(({ problem }) => problem));
  if (!votes.some(({ length }) => length === readings.length)) return undefined;
  const votesForType = (alike: ExtractedProblem[], { type }: ExtractedProblem) =>
    alike.filter((other) => other.type === type).length;
  return votes
    .filter(({ length }) => 2 * length > readings.length)
    .map((alike) => alike.toSorted((a, b) => votesForType(alike, b) - votesForType(alike, a))[0] as ExtractedProblem);
}
