import { count, dollars, percent } from "../common/words.ts";
import { sum } from "../domain/metric.ts";
import { pointsText, pText, scoreText, signedPoints } from "./cells.ts";
import type { RankedRun, RunComparison, RunReport } from "./document.ts";
import { marginText } from "./margin-text.ts";
import { tasksToShow } from "./statistics/detectable.ts";
import { ALPHA } from "./statistics/levels.ts";
import { EPSILON } from "./statistics/paired-tests.ts";

export type NamedRun = Pick<RankedRun, "run" | "costPerAttempt"> & Pick<RunReport, "name" | "label">;

const RETRY = "Running again retries the attempts that have no score.";

export const sentences = (...texts: (string | false | undefined)[]) => texts.filter(Boolean).join(" ");

/** What the comparison of two runs shows, with what limits it and what each costs. */
export function pairTexts(top: NamedRun, rival: NamedRun, comparison: RunComparison | undefined): (string | false)[] {
  if (!comparison) return [`Cannot tell ${top.label} from ${rival.label}: no task has a score for both.`, RETRY];
  const isTopFirst = comparison.firstRun === top.run;
  const first = isTopFirst ? top : rival;
  const second = isTopFirst ? rival : top;
  const { significant, margin } = comparison;
  const isMarginSettled = margin !== null && margin.outcome !== "cannot-tell";
  const labelOf = (id: string) => (id === first.run ? first : second).label;
  return [
    significant && aheadText(comparison, first.label, second.label),
    margin !== null && marginText(margin, comparison, labelOf),
    !significant && !margin && doubtText(comparison, first.label, second.label),
    !significant && margin !== null && `${first.label} and ${second.label} score ${scoresText(comparison)}.`,
    (significant || !isMarginSettled) && missingText(comparison, first.label, second.label),
    progressText(comparison),
    !margin?.cost && costText(first, second),
  ];
}

export function progressText({ stage, isPartial, isRepresentative, isCircular }: RunComparison): string | false {
  if (isCircular)
    return "The results of one chose which tasks the other tried first, so no test holds until that run is finished.";
  if (!isRepresentative)
    return "These scores are not representative: the run began with the tasks on which earlier runs disagreed.";
  return (
    stage === "unfinished" && isPartial && "The run is unfinished, so it takes a stricter test until its last task."
  );
}

function scoresText({ scores: [first, second], metric, tasks }: RunComparison): string {
  return `${percent(first)} against ${scoreText(second, metric)} on ${count(tasks, "task")}`;
}

export function aheadText(comparison: RunComparison, first: string, second: string): string {
  return `${first} is ahead of ${second} by ${pointsText(comparison.difference.value)}: ${scoresText(comparison)} (p ${pText(comparison.adjustedP, "= ")}).`;
}

function doubtText(comparison: RunComparison, first: string, second: string): string {
  const { difference, tasksNeeded, missing } = comparison;
  const start = `Cannot tell ${first} from ${second}: ${scoresText(comparison)}.`;
  // Then it is the missing scores that stand in the way, and more tasks would not help.
  if (missing && missing.gradedP < ALPHA) return start;
  if (comparison.isPartial) return start;
  if (comparison.stage === "until-decided") return `${start} --margin tells whether the gap is too small to matter.`;
  if (tasksNeeded === null)
    return `${start} That does not make them equal: a gap of 10 points takes about ${rounded(tasksToShow(0.1))} tasks to show.`;
  return `${start} If that gap of ${pointsText(difference.value)} is real, about ${count(Math.max(rounded(tasksNeeded), comparison.tasks + 1), "task")} would show it.`;
}

const rounded = (tasks: number) => Number(tasks.toPrecision(2));

function missingText({ missing, significant }: RunComparison, first: string, second: string): string | false {
  if (!missing) return false;
  const doubts = [first, second].flatMap((label, side) => {
    const lacking = missing.scores[side] as number;
    const tooLow = missing.tooLow[side] as number;
    return [
      ...(lacking > 0 ? [`${label} lacks ${count(lacking, "score")}`] : []),
      ...(tooLow > 0 ? [`${label} has ${count(tooLow, "score")} that may be too low`] : []),
    ];
  });
  const cause = doubts.join(" and ");
  if (significant) return `${cause}, and the lead holds in the worst case, at ${pointsText(missing.low)}.`;
  const them = sum([...missing.scores, ...missing.tooLow]) === 1 ? "it" : "them";
  const effect =
    missing.low > EPSILON
      ? `${cause}. In the worst case the lead is only ${pointsText(missing.low)}, which may be chance.`
      : `${cause}, and with ${them} the gap could be from ${signedPoints(missing.low)} to ${signedPoints(missing.high)} points.`;
  return sentences(effect, sum(missing.scores) > 0 && RETRY);
}

function costText(first: NamedRun, second: NamedRun): string {
  if (first.costPerAttempt === null && second.costPerAttempt === null) return "Their cost is unknown.";
  const amount = (cost: number | null) => (cost === null ? "an unknown amount" : dollars(cost));
  return `An attempt costs ${amount(first.costPerAttempt)} against ${amount(second.costPerAttempt)}.`;
}
