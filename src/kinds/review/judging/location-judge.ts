import { Fault } from "../../../domain/errors.ts";
import type { ReviewKey } from "../key.ts";
import { placeText } from "../places.ts";
import { matchPlaces, resolvePath } from "./match-places.ts";
import { readReview } from "./reading/read-review.ts";
import { emptyVerdict, pointId, type ReviewVerdict } from "./verdict.ts";

/** Matches a review's findings to the key's by their lines alone. It does not read what they say. */
export function judgeByLocation(key: ReviewKey, review: string): ReviewVerdict {
  const known = [...new Set([...key.paths, ...key.findings.flatMap(({ places }) => places.map(({ path }) => path))])];
  const read = readReview(review, known);
  const { approves, isStructured } = read;
  if (read.remarks.length === 0 && approves)
    return { ...emptyVerdict(key, false), ...(!isStructured && { flaw: "prose" }) };
  const remarks =
    read.remarks.length > 0
      ? read.remarks
      : [{ text: review.slice(0, 500), place: undefined, type: null, severity: null }];
  const places = remarks.map(({ place }) => place && { ...place, path: resolvePath(place.path, known) });
  const matched = matchPlaces(key.findings, places);
  return {
    approves: approves ?? false,
    ...(!places.some(Boolean) && { flaw: "unplaced" }),
    points: remarks.map(({ text, type, severity }, index) => {
      const place = places[index];
      return { id: pointId(index), text: place ? `${placeText(place)}: ${text}` : text, type, severity };
    }),
    findings: key.findings.map(({ type }, index) => ({
      type,
      hitBy: matched[index] === undefined ? null : pointId(matched[index]),
    })),
  };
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
