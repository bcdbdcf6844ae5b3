import { judgeId, type Run } from "../domain/run.ts";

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
