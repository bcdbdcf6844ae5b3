import { Fault } from "../../../domain/errors.ts";
import type { CodeLocation, ReviewKey } from "../key.ts";
import { matchPlaces, resolvePath } from "./match-places.ts";
import { DEFAULT_MIN_SEVERITY, noiseIn } from "./noise.ts";
import { placedText } from "./placed-text.ts";
import { readReview } from "./reading/read-review.ts";
import { MAX_TEXT_LENGTH, type ParsedFinding } from "./reading/remark.ts";
import { emptyVerdict, pointId, type ReviewVerdict } from "./verdict.ts";

/** Matches a review's objections to the key's problems by their lines alone. It does not ask whether they are true. */
export function judgeByLocation(key: ReviewKey, review: string, minSeverity = DEFAULT_MIN_SEVERITY): ReviewVerdict {
  const known = [...new Set([...key.paths, ...key.findings.flatMap(({ places }) => places.map(({ path }) => path))])];
  const read = readReview(review, known);
  const { approves, isStructured } = read;
  if (read.remarks.length === 0 && approves)
    return { ...emptyVerdict(key, false), ...(!isStructured && { flaw: "prose" }) };
  const whole: ParsedFinding = { text: review.slice(0, MAX_TEXT_LENGTH), place: undefined, type: null, severity: null };
  const remarks = (read.remarks.length > 0 ? read.remarks : [whole]).map((remark) => {
    const place = bestPlace(remark, key, known);
    return { ...remark, place, text: placedText(place, remark.text), sort: noiseIn(remark, minSeverity) };
  });
  const noise = remarks.flatMap(({ sort, text }) => (sort ? { sort, text } : []));
  const objections = remarks.filter(({ sort }) => !sort);
  const places = objections.map(({ place }) => place);
  const matched = matchPlaces(key.findings, places);
  return {
    approves: approves ?? objections.length === 0,
    ...(objections.length > 0 && !places.some(Boolean) && { flaw: "unplaced" }),
    points: objections.map(({ text, type, severity }, index) => ({ id: pointId(index), text, type, severity })),
    ...(noise.length > 0 && { noise }),
    findings: key.findings.map(({ type }, index) => ({
      type,
      hitBy: matched[index] === undefined ? null : pointId(matched[index]),
    })),
  };
}

/** Of the places that a remark links to, the first that is at a known problem, or else the first. */
function bestPlace({ place, alsoAt = [] }: ParsedFinding, key: ReviewKey, known: string[]): CodeLocation | undefined {
  const places = (place ? [place, ...alsoAt] : []).map((one) => ({ ...one, path: resolvePath(one.path, known) }));
  return places.find((one) => matchPlaces(key.findings, [one]).includes(0)) ?? places[0];
}

/** Throws if a known problem has no location. It does so whatever the review, so all agents are scored on the same tasks. */
export function requirePlaces({ findings }: ReviewKey): void {
  if (findings.every(({ places }) => places.length > 0)) return;
  throw new Fault(
    "no-location",
    "The key does not say where its problem is, so only --judge MODEL can grade this task.",
    { retry: false },
  );
}
