import { hashData } from "../core/hash.ts";
import type { Judge, Run } from "../core/run.ts";

/** Scores compare only where this is the same. A name can stand for another model or other settings than it did. */
export function judgeId(judge: Judge | undefined): string | null {
  return judge ? hashData({ ...judge, extras: undefined }) : null;
}

/**
 * Gives each judge of `runs`, which are oldest first, a name of its own. Where several were given one name, the latest
 * keeps it, and the others have the start of their hash added.
 */
export function judgeNames(runs: { run: Run }[]): (run: Run) => string | null {
  const latest = new Map(runs.map(({ run: { judge } }) => [judge?.name, judgeId(judge)]));
  return ({ judge }) => {
    if (!judge) return null;
    const id = judgeId(judge) as string;
    return latest.get(judge.name) === id ? judge.name : `${judge.name} (${id.slice(0, 6)})`;
  };
}
