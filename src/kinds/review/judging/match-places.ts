import type { CodeLocation, Finding } from "../key.ts";
import { distance } from "../places.ts";

/** A citation may be off by this many lines. */
const LINE_TOLERANCE = 3;
/** A longer citation matches nothing, unless the known location is about as long. */
export const MAX_RANGE_LINES = 15;

const span = ({ startLine, endLine }: CodeLocation) => endLine - startLine + 1;

/** The known path that a reviewer means. A reviewer may add a prefix, or leave out folders if only one file has the name. */
export function resolvePath(written: string, known: string[]): string {
  const path = written.replaceAll("\\", "/").replace(/^(\.\/)+/, "");
  if (known.includes(path)) return path;
  const bare = path.replace(/^(a|b|repo)\//, "");
  const [inside] = known
    .filter((candidate) => candidate === bare || (path.startsWith("/") && path.endsWith(`/${candidate}`)))
    .sort((a, b) => b.length - a.length);
  const shortened = known.filter((candidate) => candidate.endsWith(`/${path}`));
  return inside ?? (shortened.length === 1 ? (shortened[0] as string) : path);
}

/** For each finding, the index of the citation that points at it. This is a maximum bipartite matching, nearest first. */
export function matchPlaces(
  findings: Pick<Finding, "places">[],
  cited: (CodeLocation | undefined)[],
): (number | undefined)[] {
  const options = findings.map(({ places }) =>
    cited
      .flatMap((place, index) => {
        if (!place) return [];
        const fitting = places.filter(
          (known) => span(place) <= Math.max(MAX_RANGE_LINES, span(known) + 2 * LINE_TOLERANCE),
        );
        const gap = Math.min(...fitting.map((known) => distance(known, place)));
        return gap <= LINE_TOLERANCE ? { index, gap } : [];
      })
      .sort((a, b) => a.gap - b.gap),
  );
  const taken = new Map<number, number>();
  const assign = (finding: number, tried: Set<number>): boolean =>
    (options[finding] ?? []).some(({ index }) => {
      if (tried.has(index)) return false;
      tried.add(index);
      const holder = taken.get(index);
      if (holder !== undefined && !assign(holder, tried)) return false;
      taken.set(index, finding);
      return true;
    });
  for (const finding of findings.keys()) assign(finding, new Set());
  return findings.map((_, finding) => [...taken].find(([, holder]) => holder === finding)?.[0]);
}
