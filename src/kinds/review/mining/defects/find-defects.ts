import { count } from "../../../../common/words.ts";
import type { Change } from "../../../../domain/change.ts";
import { type Dropped, droppedByFault, unfit } from "../../../../domain/dropped.ts";
import { Fault } from "../../../../domain/errors.ts";
import { testedChanges } from "../../../../execution/validation/tested-changes.ts";
import { subjectOf } from "../../../../repository/history/names.ts";
import type { Source } from "../../../kind.ts";
import { foldIntoSuspects } from "../../twins/fold-into-suspects.ts";
import type { Folds } from "../../twins/twin-step.ts";
import { touches } from "../scope.ts";
import type { Trace, Traces } from "../trace-fixes.ts";
import type { Defect } from "./defect-task.ts";
import { type Regression, regressionStep } from "./regression-step.ts";

const MAX_SUSPECTS = 3;
const MAX_CHANGES_BACK = 1500;

export interface TracedDefect {
  culprit: Change;
  defect: Defect;
}

/**
 * Finds the change that caused each fixed defect, with the fix's test if it has one. `isEnough` ends the search early.
 * `folded` holds, by fix, the twins that were tried on the way.
 */
export async function findDefects(
  source: Source,
  { traces: all, changeOf, markNotClean }: Traces,
  isReviewable: (change: Change) => boolean,
  isEnough: (found: TracedDefect[]) => boolean,
): Promise<{ found: TracedDefect[]; folded: Map<string, Folds>; dropped: Dropped[] }> {
  const { history, settings, limit, since } = source;
  const isWanted = (change: Change) => touches(change, settings.paths);
  const isUsable = (change: Change) => isWanted(change) && isReviewable(change);
  const traces = all.filter(({ fix, suspects: [first] }) => isWanted(fix) || (first && isWanted(first.change)));
  const tested = source.isDryRun ? new Map<Change, never>() : testedChanges(history.changes, settings);
  const links = history.changes.flatMap(({ commit, base }) => (base ? { change: commit, base } : []));
  const inputOf = ({ fix, suspects }: Trace) => {
    const testedFix = tested.get(fix);
    const end = testedFix ? links.findLastIndex(({ change }) => change === fix.commit) : 0;
    const blamed = suspects
      .slice(0, MAX_SUSPECTS)
      .flatMap(({ change: { commit, base } }) => (base ? { change: commit, base } : []));
    return testedFix
      ? [{ ...testedFix, suspects: blamed, earlier: links.slice(Math.max(0, end - MAX_CHANGES_BACK), end).reverse() }]
      : [];
  };

  // Under a limit, the fixes that point at the latest changes go first.
  const dateOf = ({ suspects }: Trace) => Date.parse(suspects[0]?.change.date ?? "") || 0;
  const isLimited = Number.isFinite(limit);
  const queue = !isLimited
    ? [...traces]
    : traces
        .filter((trace) => !source.mayWiden || dateOf(trace) >= since)
        .sort((a, b) => Number(b.isSure) - Number(a.isSure) || dateOf(b) - dateOf(a));
  const found: TracedDefect[] = [];
  const dropped: Dropped[] = [];
  const lost: string[] = [];
  const folded = new Map<string, Folds>();
  while (queue.length > 0 && !isEnough(found)) {
    const batch = queue.splice(0, limit);
    const withTests = batch.flatMap((trace) => {
      const fix = tested.get(trace.fix);
      return fix ? { trace, fix } : [];
    });
    for (const [fix, fold] of await foldIntoSuspects(source, withTests, changeOf, isUsable)) folded.set(fix, fold);
    const inputs = batch.filter(({ fix }) => !settledByFolds(folded.get(fix.commit))).flatMap(inputOf);
    const progress = isLimited ? ` (${count(found.length, "faulty change")} found so far)` : "";
    const results = await source.work(regressionStep, inputs, `Testing which change caused each fixed bug${progress}`);
    for (const trace of batch) {
      const bisected = results[inputs.findIndex(({ change }) => change === trace.fix.commit)];
      const result = settledByFolds(folded.get(trace.fix.commit)) ?? bisected;
      if (result instanceof Fault) lost.push(result.message);
      else if (result?.outcome === "open" && result.isLost) lost.push(result.why);
      const outcome = result instanceof Fault ? undefined : result;
      if (outcome?.outcome === "proved") markNotClean(outcome.culprit, trace.fix);
      for (const commit of outcome?.outcome === "unsure" ? outcome.doubted : []) markNotClean(commit, trace.fix);
      const attributed = attributeFix(trace, result, changeOf, since);
      if (attributed && !("culprit" in attributed)) dropped.push(attributed);
      else if (attributed && isWanted(attributed.culprit)) found.push(attributed);
    }
  }
  if (lost.length > 0)
    source.note(
      `The tests of ${count(lost.length, "change")} could not be run, so they prove no regression. ${lost[0]}`,
    );
  return { found, folded, dropped };
}

/** What a bisection would find, where the folds have shown that already. */
function settledByFolds(folds: Folds = []): Regression | undefined {
  const last = folds.at(-1);
  if (last?.outcome === "no-test") return { outcome: "open", why: "No test shows the defect.", isLost: false };
  if (!last || typeof last.outcome === "string") return undefined;
  const { tests, places } = last.outcome;
  return { outcome: "proved", culprit: last.change, tests, places, isWide: false };
}

function attributeFix(
  trace: Trace,
  result: Regression | Fault | undefined,
  changeOf: Traces["changeOf"],
  since: number,
): TracedDefect | Dropped | undefined {
  const { fix, isSure, description, suspects } = trace;
  const tested = result instanceof Fault ? undefined : result;
  const proof = tested?.outcome === "proved" ? tested : null;
  const culprit = proof ? changeOf(proof.culprit) : suspects[0]?.change;
  const about = { change: fix.commit, subject: subjectOf(fix) };
  if (!proof && !isSure) return undefined;
  if (!culprit)
    return result instanceof Fault
      ? droppedByFault(result, about)
      : unfit(about, "no-trace", "This fix changes no line that an earlier change can be blamed for.");
  const short = culprit.commit.slice(0, 10);
  if (tested?.outcome === "older") {
    return unfit(about, "older-than-trace", `Blame points at ${short}, but its test fails the same way before that.`);
  }
  if (tested?.outcome === "unsure" && tested.isCleared) {
    return unfit(
      about,
      "later-than-trace",
      `Blame points at ${short}, but its test still passes after that, and no one change is seen to break it.`,
    );
  }
  if (!culprit.base)
    return unfit(about, "first-commit", "The bug goes back to the first commit, which is not a change to review.");
  if (Date.parse(culprit.date) < since)
    return unfit(about, "before-range", `The bug goes back to ${short}, which is older than the range.`);
  const blamed = suspects.find(({ change }) => change === culprit)?.commits ?? [];
  const proved = proof && { tests: proof.tests, places: proof.places, isWide: proof.isWide };
  return {
    culprit,
    defect: {
      fix: fix.commit,
      base: fix.base as string,
      date: fix.date,
      description: description || about.subject,
      blamed,
      proved,
    },
  };
}
