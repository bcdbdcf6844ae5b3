import { ratio } from "../../../domain/metric.ts";
import { withoutHalfPairs, withPairCounts } from "../../../domain/pairs.ts";
import { column, type Table } from "../../../domain/table.ts";
import type { ScoredRun } from "../../../report/document.ts";
import { addCounts, countsByTask } from "../../../report/estimate.ts";
import { isTwin, type ReviewKey } from "../key.ts";

/** The four ways in which a reviewer can treat a faulty change and its twin. */
export function byPairs(runs: ScoredRun[]): Table {
  const rows = runs.flatMap(({ report: { name: agent }, scored }) => {
    const whole = new Set(withoutHalfPairs([...new Set(scored.map(({ task }) => task))]));
    const members = withPairCounts(countsByTask(scored.filter(({ task }) => task.pair && whole.has(task))));
    const { pairs = 0, pairsPassed = 0, pairsFailedTwice = 0 } = addCounts(members.map(({ counts }) => counts));
    if (pairs === 0) return [];
    const faulty = members.filter(({ task }) => !isTwin(task.key as ReviewKey));
    const { sidePassed: found = 0 } = addCounts(faulty.map(({ counts }) => counts));
    return {
      agent,
      pairs,
      onlyFaulty: ratio(pairsPassed, pairs),
      both: ratio(found - pairsPassed, pairs),
      neither: ratio(pairs - found - pairsFailedTwice, pairs),
      onlyTwin: ratio(pairsFailedTwice, pairs),
    };
  });
  const columns = {
    agent: column.text("agent"),
    pairs: column.number("pairs"),
    onlyFaulty: column.share("in the faulty one only"),
    both: column.share("in both"),
    neither: column.share("in neither"),
    onlyTwin: column.share("in the twin only"),
  };
  const note = "A reviewer that flags at random gets as many pairs the wrong way round as right.";
  return {
    name: "pairs",
    title: "Twins: does it flag the defect, and not the same place once it is fixed?",
    columns,
    rows,
    note,
  };
}
