import { Fault } from "../../../core/errors.ts";
import type { ReviewKey } from "../key.ts";
import { placeText } from "../places.ts";
import { matchPlaces, resolvePath } from "./match-places.ts";
import { readReview, withoutThinking } from "./read-review.ts";
import { pointId, silence, type Verdict } from "./verdict.ts";

const PRAISE =
  /\b(lgtm|looks? (\w+ )?(good|fine|correct|right|ok)|approved?|approves|all good|ship it|no (\w+ ){0,2}(issues?|problems?|findings?|concerns?|bugs?|defects?|comments?)|nothing (to \w+|found|wrong)|(not|n't) (find|see) any|(is|are) (fine|sound|correct))\b|^\W*(ok|none|clean|fine)\W*$/i;
const DOUBT = /\b(not|n't|cannot) (be )?(approve|look)|\bdisapprove|request(ing)? changes|\b(but|however|except)\b/i;

/** Matches a review's findings to the key's by their lines alone. It does not read what they say. */
export function judgeByLocation(key: ReviewKey, review: string): Verdict {
  const known = [...new Set([...key.paths, ...key.findings.flatMap(({ places }) => places.map(({ path }) => path))])];
  const { remarks, approves } = readReview(review, known);
  const prose = withoutThinking(review).trim();
  if (remarks.length === 0) {
    const isEmpty =
      approves !== undefined || /"\s*:\s*\[\s*\]|^(```\w*)?\s*\[\s*\]\s*(```)?$/.test(prose) || prose === "";
    if (isEmpty || (PRAISE.test(prose) && !DOUBT.test(prose))) return silence(key, false);
    const points = [{ id: pointId(0), text: prose.slice(0, 500), type: null, severity: null }];
    return { ...silence(key, false), approves: false, points, flaw: "unplaced" };
  }
  const places = remarks.map(({ place }) => place && { ...place, path: resolvePath(place.path, known) });
  const matched = matchPlaces(key.findings, places);
  return {
    approves: approves ?? false,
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

/** Whatever the review, so that every agent is scored on the same tasks. */
export function requirePlaces({ findings }: ReviewKey): void {
  if (findings.every(({ places }) => places.length > 0)) return;
  throw new Fault(
    "no-location",
    "The key does not say where its problem is, so only --judge MODEL can grade this task.",
    { retry: false },
  );
}
