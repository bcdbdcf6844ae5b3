import { tally } from "../../../common/grouping.ts";
import { count } from "../../../common/words.ts";
import type { Change } from "../../../domain/change.ts";
import { testedChanges } from "../../../execution/validation/tested-changes.ts";
import type { Source } from "../../kind.ts";
import { matchPlaces } from "../judging/match-places.ts";
import type { Defect, LocatedDefect } from "../mining/defects/defect-task.ts";
import { type FoldedFix, type Folds, type NoTwin, type Original, twinStep } from "./twin-step.ts";

const WHY_NO_TWIN: Record<NoTwin | "shared-place", string> = {
  "no-test": "no test shows the defect",
  "not-run": "the fix's tests could not be run",
  "no-fit": "the fix does not fit the earlier code",
  "not-loaded": "the fix's test does not load on the earlier code",
  "no-regression": "the fix's test did not pass before the change",
  "later-defect": "the fix's test passes on the change",
  "older-defect": "the fix's test fails in the same way before the change",
  "other-failure": "the fix's test fails on the change for another reason",
  "not-repaired": "the fix's test still fails on the twin",
  "breaks-test": "the twin breaks another test",
  "other-size": "the twin would be of another size",
  "no-place": "the defect has no one place",
  "shared-place": "another defect is at the same place",
  "undoes-edit": "the fix undoes the edit, so flagging every edit would pass",
};

/** The fix that is folded into a faulty change to make its twin. */
export interface Twin {
  fix: string;
  folded: FoldedFix;
}

/** The paper knows no twins, and a dry run runs no test. */
export function makesTwins({ isDryRun, method }: Source): boolean {
  return !isDryRun && !method.paper;
}

/** Tries each change's defects in turn, until the fix of one gives a twin. `known` holds, by fix, the folds that were tried already. */
export async function findTwins(
  source: Source,
  faulty: Map<Change, LocatedDefect[]>,
  known: Map<string, Folds>,
): Promise<Map<Change, Twin>> {
  const twins = new Map<Change, Twin>();
  if (!makesTwins(source)) return twins;
  const fixes = testedChanges(source.history.changes, source.settings).values();
  const tested = new Map([...fixes].map((fix) => [fix.change, fix]));
  const untried = new Map(
    [...faulty].map(([change, all]) => {
      const inputs = all.flatMap(({ defect }) => {
        const fix = tested.get(defect.fix);
        return fix ? { ...fix, originals: [originalOf(change, defect)], mustRegress: false } : [];
      });
      return [change, inputs];
    }),
  );

  const knownOutcome = ({ commit }: Change, fix: { change: string }) => {
    const outcome = known.get(fix.change)?.find(({ change }) => change === commit)?.outcome;
    // A bisection may since have found the place.
    return outcome === "no-place" ? undefined : outcome;
  };
  const reasons = new Map<Change, keyof typeof WHY_NO_TWIN>();
  while (true) {
    const round = [...untried].flatMap(([change, inputs]) => inputs.splice(0, 1).map((input) => ({ change, input })));
    if (round.length === 0) break;
    const inputs = round.flatMap(({ change, input }) => (knownOutcome(change, input) ? [] : input));
    const results =
      inputs.length > 0
        ? await source.work(twinStep, inputs, "Making twins: the faulty changes with their bugs fixed")
        : [];
    for (const { change, input } of round) {
      const folds = results[inputs.indexOf(input)];
      const result = (Array.isArray(folds) ? folds[0]?.outcome : knownOutcome(change, input)) ?? "not-run";
      const others = (faulty.get(change) ?? []).filter(({ defect }) => defect.fix !== input.change);
      if (typeof result === "string") reasons.set(change, result);
      else if (sharesPlace(result, others)) reasons.set(change, "shared-place");
      else {
        twins.set(change, { fix: input.change, folded: result });
        untried.delete(change);
      }
    }
  }

  const lacking = [...untried.keys()].map((change) => WHY_NO_TWIN[reasons.get(change) ?? "no-test"]);
  const why = tally(lacking).map(([reason, times]) => `${reason} (${times})`);
  if (lacking.length > 0 && !source.mayWiden)
    source.note(
      `No twin with the bug fixed could be made for ${lacking.length} of ${count(faulty.size, "faulty change")}: ${why.join("; ")}.`,
    );
  return twins;
}

export function originalOf({ commit, base }: Change, { blamed, proved }: Pick<Defect, "blamed" | "proved">): Original {
  const needed = blamed.length === 0 && proved && !proved.isWide ? proved.places : [];
  return { change: commit, base: base as string, blamed, needed };
}

/** Whether a true report of another defect, which the twin still has, would be taken for one of the repaired defect. */
function sharesPlace({ places }: FoldedFix, others: LocatedDefect[]): boolean {
  const cited = others
    .flatMap(({ finding, isWide }) => (isWide ? [] : finding.places))
    .map((place) => ({ ...place, endLine: place.startLine }));
  return matchPlaces([{ places }], cited)[0] !== undefined;
}
