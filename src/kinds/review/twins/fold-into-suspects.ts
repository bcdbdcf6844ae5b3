import type { Change } from "../../../domain/change.ts";
import type { TestedChange } from "../../../execution/validation/tested-changes.ts";
import type { Source } from "../../kind.ts";
import type { Trace, Traces } from "../mining/trace-fixes.ts";
import { earlierWriters } from "./earlier-writers.ts";
import { makesTwins, originalOf } from "./find-twins.ts";
import { commitsOfPatchReleases } from "./patch-releases.ts";
import { type Folds, type TwinInput, twinStep } from "./twin-step.ts";

const MOST_BLAMED = 3;

/**
 * Folds each fix into its suspects in turn, until its test proves a twin, and returns the outcomes by fix. That takes fewer
 * runs than a bisection, and also finds a feature that was faulty from its start. `isUsable` tells the changes that can be tasks.
 */
export async function foldIntoSuspects(
  source: Source,
  fixes: { trace: Trace; fix: TestedChange }[],
  changeOf: Traces["changeOf"],
  isUsable: (change: Change) => boolean,
): Promise<Map<string, Folds>> {
  if (!makesTwins(source)) return new Map();
  const patches = await commitsOfPatchReleases(source.repository.options, source.head.commit, source.history.tags);
  const sure = fixes.map(({ trace }) => trace).filter(({ isSure, fix }) => isSure || patches.has(fix.commit));
  // Any other must show a regression, and a bisection finds that wherever it is.
  const writers = await earlierWriters(source, sure, changeOf);

  const inputs = fixes.flatMap(({ trace, fix }): TwinInput[] => {
    const earlier = [...trace.suspects.slice(1, MOST_BLAMED), ...(writers.get(trace) ?? [])];
    earlier.sort((a, b) => Date.parse(b.change.date) - Date.parse(a.change.date));
    const originals = [...trace.suspects.slice(0, 1), ...earlier]
      .filter(({ change }, index, all) => isUsable(change) && all.findIndex((one) => one.change === change) === index)
      .map(({ change, commits }) => originalOf(change, { blamed: commits, proved: null }));
    return originals.length > 0 ? [{ ...fix, originals, mustRegress: !sure.includes(trace) }] : [];
  });
  const results = await source.work(twinStep, inputs, "Applying each fix to the change that may have caused its bug");
  return new Map(
    inputs.flatMap(({ change }, index) => {
      const folds = results[index];
      return Array.isArray(folds) ? [[change, folds] as const] : [];
    }),
  );
}
