import { gitLine } from "../../../../repository/git.ts";
import type { Repository } from "../../../../repository/repository.ts";
import type { Probe } from "./probe.ts";

export type BisectedChange = { change: string; base: string };

const STEP_FACTOR = 3;
const MAX_SKIPPED = 3;
const MAX_BRANCHES = 4;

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
  let failing = tip;
  for (let round = 0; round < MAX_BRANCHES; round++) {
    const reached = new Set((await gitLine(["rev-list", failing], repository.options)).split("\n"));
    const chain = changes.filter(({ change }) => reached.has(change));
    const commits = [...chain.map(({ change }) => change), ...chain.slice(-1).map(({ base }) => base)];
    let good = await firstPassing(probe, commits, hints, passes);
    if (good === undefined || good === 0) return undefined;
    // The change right after a hint is the likeliest, so it is tried before any halving.
    let bad = 0;
    let next = good - 1;
    while (good - bad > 1) {
      // A commit on which the tests do not load says nothing, so a later one is tried in its place.
      for (let skipped = 0; skipped < MAX_SKIPPED && next - 1 > bad; skipped++) {
        if (!(await probe.isBroken(commits[next] as string))) break;
        next--;
      }
      if (await passes(commits[next] as string)) good = next;
      else bad = next;
      next = Math.floor((bad + good) / 2);
    }
    const culprit = chain[good - 1] as BisectedChange;
    if (await passes(culprit.base))
      return { culprit, tests, next: chain.slice(Math.max(0, good - 1 - MAX_SKIPPED), good - 1) };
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
  // Once the tests stop loading, the oldest commits on which they still load are the last chance.
  async function passingBeforeBroken(loads: number, broken: number): Promise<number | undefined> {
    for (let tries = 0; broken - loads > 1 && tries < 4; tries++) {
      const middle = Math.floor((loads + broken) / 2);
      if (await passes(commits[middle] as string)) return middle;
      if (await probe.isBroken(commits[middle] as string)) broken = middle;
      else loads = middle;
    }
    return undefined;
  }

  let previous = 0;
  while (previous < commits.length - 1) {
    const index = Math.min(Math.max(1, previous) * STEP_FACTOR, commits.length - 1);
    if (await passes(commits[index] as string)) return index;
    if (await probe.isBroken(commits[index] as string)) return passingBeforeBroken(previous, index);
    previous = index;
  }
  return undefined;
}
