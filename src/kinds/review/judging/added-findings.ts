import type { CodeLocation } from "../key.ts";
import { distance } from "../places.ts";
import { matchPlaces, resolvePath } from "./match-places.ts";
import { readPlaced } from "./placed-text.ts";
import { isRight, type Point, pointId, type ReviewVerdict } from "./verdict.ts";

/**
 * The verdict with findings that people have called true added to its key. Each is `PATH:LINES: TEXT`. It is found by
 * the remark that has those very words, or else by a point at its lines which no check has shown to be false.
 */
export function withAddedFindings(verdict: ReviewVerdict, added: string[], paths: string[]): ReviewVerdict {
  const isAdded = ({ text }: { text: string }) => added.includes(text.trim());
  const promoted = (verdict.noise ?? []).filter(isAdded).map(({ text }, index) => ({
    id: pointId(verdict.points.length + index),
    text,
    type: null,
    severity: null,
  }));
  const points: Point[] = [...verdict.points, ...promoted];
  const free = points.filter(
    (point) => !isRight(verdict, point) && (isAdded(point) || point.checked?.isTrue !== false),
  );
  const problems = problemsOf(added, paths);
  const own = problems.map(({ wordings }) => free.find(({ text }) => wordings.includes(text.trim())));
  const others = free.filter((point) => !own.includes(point));
  const matched = matchPlaces(
    problems.map(({ places }, index) => ({ places: own[index] ? [] : places })),
    others.map(({ text }) => readPlaced(text).place),
  );
  const findings = problems.map(({ wordings: [first] }, index) => {
    const point = own[index] ?? others[matched[index] ?? -1];
    return { type: null, hitBy: point?.id ?? null, added: first };
  });
  return {
    ...verdict,
    points,
    ...(verdict.noise && { noise: verdict.noise.filter((remark) => !isAdded(remark)) }),
    findings: [...verdict.findings, ...findings],
  };
}

/** Two agents' words for one problem may both be called true, so findings whose lines overlap are one problem. */
function problemsOf(added: string[], paths: string[]): { wordings: string[]; places: CodeLocation[] }[] {
  const problems: ReturnType<typeof problemsOf> = [];
  for (const wording of added) {
    const written = readPlaced(wording).place;
    if (!written) continue;
    const place = { ...written, path: resolvePath(written.path, paths) };
    const same = problems.find(({ places }) => places.some((other) => distance(other, place) === 0));
    if (same) same.wordings.push(wording);
    else problems.push({ wordings: [wording], places: [place] });
  }
  return problems;
}
