import { signedPoints } from "./cells.ts";
import type { Comparison } from "./compare.ts";
import type { MarginFinding, Ratio } from "./document.ts";

export function marginPoints(margin: number): string {
  const points = Number((100 * margin).toFixed(2));
  return `${points} ${points === 1 ? "point" : "points"}`;
}

/** As in "B is within 5 points of A and costs 62% less (55% to 68% less)." */
export function marginText(finding: MarginFinding, comparison: Comparison, labelOf: (id: string) => string): string {
  const { outcome, interval, cost, time } = finding;
  const candidate = labelOf(finding.candidateRun);
  const reference = labelOf(finding.referenceRun);
  const points = marginPoints(finding.margin);
  const claims = {
    equivalent: `${candidate} is within ${points} of ${reference} either way`,
    "no-worse": `${candidate} is no worse than ${reference} by more than ${points}`,
    worse: `${candidate} is worse than ${reference} by more than ${points}`,
    "cannot-tell": `Cannot tell whether ${candidate} is within ${points} of ${reference}`,
  };
  const joint = outcome === "cannot-tell" ? ". It" : ", and";
  const claim = cost ? `${claims[outcome]}${joint} costs ${ratioText(cost)}.` : `${claims[outcome]}.`;
  const cause = comparison.missing ? ", whatever the missing scores are" : "";
  const gap =
    interval && `The gap is from ${signedPoints(interval.low)} to ${signedPoints(interval.high)} points${cause}.`;
  return [claim, gap, time && `It takes ${ratioText(time, " time")}.`].filter(Boolean).join(" ");
}

export function ratioText({ value, low, high }: Ratio, noun = ""): string {
  const interval = low === null || high === null ? "" : ` (from ${changeText(low)} to ${changeText(high)})`;
  return changeText(value) + noun + interval;
}

function changeText(ratio: number): string {
  // Only what is free is called 100% less.
  const saved = ratio > 0 ? Math.min(99, Math.round(100 * (1 - ratio))) : 100;
  return saved >= 0 ? `${saved}% less` : `${-saved}% more`;
}
