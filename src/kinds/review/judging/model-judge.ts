import { z } from "zod";
import type { Proposal } from "../../../domain/proposal.ts";
import { quoted } from "../../../settings/prompts.ts";
import { type AskModel, hasEachNumberOnce } from "../../ask-model.ts";
import { CodeLocation, type ReviewKey } from "../key.ts";
import { showHeading, showKey } from "../show.ts";
import { TypeCode } from "../types.ts";
import { resolvePath } from "./match-places.ts";
import { placedText } from "./placed-text.ts";
import { withLinkedPlaces } from "./reading/markup.ts";
import { NOISE_SORTS, type Point, pointId, type ReviewVerdict } from "./verdict.ts";

/** What the model judge needs to judge one review. */
export interface JudgeInput {
  key: ReviewKey;
  proposal: Proposal;
  review: string;
  ask: AskModel;
}

const Severity = z.number().int().min(1).max(10);
const SplitPoint = z.object({ description: z.string(), type: TypeCode, severity: Severity });
const Split = z.object({ points: z.array(SplitPoint), approves: z.boolean() });
const SplitWithNoise = z.object({
  points: z.array(SplitPoint.extend({ place: CodeLocation.nullable(), rated: Severity.nullable() })),
  noise: z.array(z.object({ sort: z.enum(NOISE_SORTS).exclude(["nit"]), text: z.string() })),
  approves: z.boolean(),
});
const Matches = z.array(
  z.object({ problem: z.number().int(), reason: z.string(), point: z.number().int().nullable() }),
);

function areValid(matches: z.infer<typeof Matches>, problems: number, points: number): boolean {
  const pointsExist = matches.every(({ point }) => point === null || (point >= 1 && point <= points));
  const numbers = matches.map(({ problem }) => problem);
  return pointsExist && hasEachNumberOnce(numbers, problems);
}

const INVALID_MATCHES =
  "There must be exactly one match for each known problem, by its number, and each point must be null or the number of a listed point.";

export function showPoints(points: Pick<Point, "text">[]): string {
  return points.map(({ text }, index) => `Point ${index + 1}:\n${quoted("point", text)}`).join("\n\n");
}

/**
 * One call splits the review into points without seeing the key, so that it cannot read a known problem into the
 * review. A second call matches those points to the key.
 */
export async function judgeInTwoSteps(input: JudgeInput, minSeverity: number): Promise<ReviewVerdict> {
  const { key, proposal, review, ask } = input;
  const values = { change: showHeading(proposal), review: quoted("review", withLinkedPlaces(review, key.paths)) };
  const split = await ask("split", values, SplitWithNoise);
  const remarks = split.points.map(({ place, description, ...rest }) => {
    const resolved = place ? { ...place, path: resolvePath(place.path, key.paths) } : undefined;
    return { ...rest, description: placedText(resolved, description) };
  });
  const nits = remarks.filter(({ rated }) => rated !== null && rated < minSeverity);
  const points = remarks.filter((remark) => !nits.includes(remark));
  const noise = [...split.noise, ...nits.map(({ description }) => ({ sort: "nit" as const, text: description }))];
  return { ...(await matched(input, { points, approves: split.approves })), ...(noise.length > 0 && { noise }) };
}

async function matched({ key, proposal, ask }: JudgeInput, split: z.infer<typeof Split>): Promise<ReviewVerdict> {
  const change = showHeading(proposal);
  const problems = key.findings.length;
  const { length } = split.points;
  if (problems === 0 || length === 0) return verdictOf(key, split, []);
  const points = showPoints(split.points.map(({ description }) => ({ text: description })));
  const schema = z
    .object({ matches: Matches })
    .refine(({ matches }) => areValid(matches, problems, length), INVALID_MATCHES);
  return verdictOf(key, split, (await ask("match", { change, key: showKey(key.findings), points }, schema)).matches);
}

/** As the paper does it: one call, which knows whether the change is clean, and sees its discussion if it is not. */
export async function judgeAtOnce(
  { key, proposal, review, ask }: JudgeInput,
  discussion: string,
): Promise<ReviewVerdict> {
  const { findings } = key;
  const values = {
    change: showHeading(proposal),
    discussion: findings.length > 0 && discussion ? quoted("discussion", discussion) : "",
    key: showKey(findings, false),
    review: quoted("review", review.replaceAll("’", "'")),
  };
  if (findings.length === 0) return verdictOf(key, await ask("judge", values, Split), []);
  const schema = Split.extend({ matches: Matches }).refine(
    ({ matches, points }) => areValid(matches, findings.length, points.length),
    INVALID_MATCHES,
  );
  const reply = await ask("judge", values, schema);
  return verdictOf(key, reply, reply.matches);
}

function verdictOf(
  { findings }: ReviewKey,
  { approves, points }: z.infer<typeof Split>,
  matches: z.infer<typeof Matches>,
): ReviewVerdict {
  return {
    approves,
    points: points.map(({ description, type, severity }, index) => ({
      id: pointId(index),
      text: description,
      type,
      severity,
    })),
    findings: findings.map(({ type }, index) => {
      const point = matches.find(({ problem }) => problem === index + 1)?.point;
      return { type, hitBy: point ? pointId(point - 1) : null };
    }),
  };
}
