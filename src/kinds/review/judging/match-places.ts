import type { CodeLocation, Finding } from "../key.ts";
import { distance } from "../places.ts";

/** So many lines off still points at the place. */
const NEAR = 3;
/** A longer range points at nothing, unless the place itself is about as long. */
export const LONGEST_RANGE = 15;

const span = ({ startLine, endLine }: CodeLocation) => endLine - startLine + 1;

/** The known path that a reviewer means, who may add a prefix, or leave out folders where only one file has the name. */
export function resolvePath(written: string, known: string[]): string {
  const path = written.replaceAll("\\", "/").replace(/^(\.\/)+/, "");
  if (known.includes(path)) return path;
  const bare = path.replace(/^(a|b|repo)\//, "");
  const [inside] = known
    .filter((one) => one === bare || (path.startsWith("/") && path.endsWith(`/${one}`)))
    .sort((a, b) => b.length - a.length);
  const shortened = known.filter((one) => one.endsWith(`/${path}`));
  return inside ?? (shortened.length === 1 ? (shortened[0] as string) : path);
}

/** For each finding, the index of the place that points at it. Each place serves one finding, and as many are matched as can be. */
export function matchPlaces(
  findings: Pick<Finding, "places">[],
  given: (CodeLocation | undefined)[],
): (number | undefined)[] {
  const options = findings.map(({ places }) =>
    given
      .flatMap((place, index) => {
        const fitting = place
          ? places.filter((own) => span(place) <= Math.max(LONGEST_RANGE, span(own) + 2 * NEAR))
          : [];
        const gap = Math.min(...fitting.map((own) => distance(own, place as CodeLocation)));
        return gap <= NEAR ? { index, gap } : [];
      })
      .sort((a, b) => a.gap - b.gap),
  );
  const taken = new Map<number, number>();
  const assign = (finding: number, tried: Set<number>): boolean =>
    (options[finding] ?? []).some(({ index }) => {
      if (tried.has(index)) return false;
      tried.add(index);
      const holder = taken.get(index);
      return (holder === undefined || assign(holder, tried)) && Boolean(taken.set(index, finding));
    });
  for (const finding of findings.keys()) assign(finding, new Set());
  return findings.map((_, finding) => [...taken].find(([, holder]) => holder === finding)?.[0]);
}
