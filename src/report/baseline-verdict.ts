import { comparisonOf } from "./compare-runs.ts";
import type { Ranking, RunComparison, RunReport, Verdict } from "./document.ts";
import { type NamedRun, pairTexts, sentences } from "./pair-texts.ts";
import { outcomeOf } from "./verdict.ts";

/** Says how each run stands against its baseline. Undefined where there are not two runs to compare. */
export function baselineVerdict(
  ranking: Ranking,
  runs: RunReport[],
  comparisons: RunComparison[],
): Verdict | undefined {
  if (comparisons.length === 0 && ranking.ranked.length < 2) return undefined;
  const namedRun = (id: string): NamedRun => {
    const { name, label, costPerAttempt } = runs.find((run) => run.id === id) as RunReport;
    const ranked = ranking.ranked.find(({ run }) => run === id);
    return { run: id, name, label, costPerAttempt: ranked ? ranked.costPerAttempt : costPerAttempt };
  };
  const challengers = runs.filter(({ judge, baseline }) => judge === ranking.judge && baseline !== null);
  if (challengers.length === 0) return { ...UNDECIDED, text: "No agent has a baseline to be compared with." };
  const findings = challengers.map(({ id, name, baseline }) => {
    const comparison = comparisonOf(comparisons, id, baseline as string);
    const leftOut = ranking.leftOut.find(({ run }) => run === id);
    const texts =
      !comparison && leftOut ? [leftOut.text] : pairTexts(namedRun(id), namedRun(baseline as string), comparison);
    return { name, texts, ...(comparison ? outcomeOf(comparison) : UNDECIDED) };
  });
  const text = sentences(...findings.flatMap(({ texts }) => texts));

  // Several that beat a baseline are not compared with each other, so none of them is the leader.
  const winners = findings.filter(({ name, leader }) => leader === name);
  if (winners.length === 1) return { outcome: "ahead", leader: winners[0]?.leader ?? null, text };
  const { outcome, leader } = findings[0] ?? UNDECIDED;
  const isUnanimous = findings.every((finding) => finding.outcome === outcome && finding.leader === leader);
  return isUnanimous ? { outcome, leader, text } : { ...UNDECIDED, text };
}

const UNDECIDED: Omit<Verdict, "text"> = { outcome: "cannot-tell", leader: null };
