import { gitLine } from "../../../../repository/git.ts";
import type { Repository } from "../../../../repository/repository.ts";
import type { Probe } from "./probe.ts";

export type BisectedChange = { change: string; base: string };

const GROWTH = 3;
const MOST_SKIPPED = 3;
const MOST_LINES_OF_WORK = 4;

/**
 * Finds a change before which a test passes and after which it fails. `changes` are those before the fix, the latest
 * first, and `tip` is where the test is known to fail. `hints` are commits at which it may well pass. `next` are the few
 * changes after the one found.
 */
export async function bisect(
  probe: Probe,
  repository: Repository,
  { tip, changes, hints }: { tip: string; changes: BisectedChange[]; hints: string[] },
): Promise<{ culprit: BisectedChange; tests: string[]; next: BisectedChange[] } | undefined> {
  let tests: string[] = [];
  const passes = async (commit: string) => {
    const passing = await probe.passing(commit);
    if (tests.length === 0) tests = passing;
    return tests.length > 0 && tests.every((test) => passing.includes(test));
  };
  for (let failing = tip, round = 0; round < MOST_LINES_OF_WORK; round++) {
    const reached = new Set((await gitLine(["rev-list", failing], repository.options)).split("\n"));
    const chain = changes.filter(({ change }) => reached.has(change));
    const commits = [...chain.map(({ change }) => change), ...chain.slice(-1).map(({ base }) => base)];
    let good = await firstPassing(probe, commits, hints, passes);
    if (good === undefined || good === 0) return undefined;
    // The change right after a hint is the likeliest, so it is tried before any halving.
    for (let bad = 0, next = good - 1; good - bad > 1; next = (bad + good) >> 1) {
      // A commit on which the tests do not load says nothing, so a later one is tried in its place.
      for (let skipped = 0; skipped < MOST_SKIPPED && next - 1 > bad; skipped++, next--) {
        if (!(await probe.isBroken(commits[next] as string))) break;
      }
      if (await passes(commits[next] as string)) good = next;
      else bad = next;
    }
    const culprit = chain[good - 1] as BisectedChange;
    if (await passes(culprit.base))
      return { culprit, tests, next: chain.slice(Math.max(0, good - 1 - MOST_SKIPPED), good - 1) };
    // The two are on different branches, and the regression is earlier on the failing one.
    failing = culprit.base;
  }
  return undefined;
}

/** Looks back in ever longer steps. A test also fails where its feature did not exist yet, so the oldest commit would not do. */
async function firstPassing(
  probe: Probe,
  commits: string[],
  hints: string[],
  passes: (commit: string) => Promise<boolean>,
) {
  for (const index of hints.map((hint) => commits.indexOf(hint)))
    if (index > 0 && (await passes(commits[index] as string))) return index;
  for (let last = 0, index = GROWTH; last < commits.length - 1; [last, index] = [index, index * GROWTH]) {
    index = Math.min(index, commits.length - 1);
    if (await passes(commits[index] as string)) return index;
    if (!(await probe.isBroken(commits[index] as string))) continue;
    // The oldest commits on which the tests still load are the last chance.
    for (let loads = last, broken = index, tries = 0; broken - loads > 1 && tries < 4; tries++) {
      const middle = (loads + broken) >> 1;
      if (await passes(commits[middle] as string)) return middle;
      if (await probe.isBroken(commits[middle] as string)) broken = middle;
      else loads = middle;
    }
    break;
  }
  return undefined;
}
