import { count, dollars, percent, some } from "../common/words.ts";
import { sum } from "../domain/metric.ts";
import { intervalText, pointsText, pText, rangeText, signedPoints } from "./cells.ts";
import type { LeftOutRun, RankedRun, Ranking, RunComparison, RunReport, Verdict } from "./document.ts";
import { tasksToShow } from "./statistics/detectable.ts";
import { ALPHA } from "./statistics/levels.ts";

type Entry = RankedRun & Pick<RunReport, "name" | "label">;

const MOST_EXPLAINED = 3;
const RETRY = "Running again retries what has no score.";

/** `comparisons` are those under the ranking's judge, and `runs` hold every run that the ranking names. */
export function verdictOn(
  ranking: Ranking | undefined,
  runs: RunReport[],
  comparisons: RunComparison[],
  metric: string,
): Verdict {
  const { ranked = [], leftOut = [], tasks = 0 } = ranking ?? {};
  const runOf = (id: string) => runs.find((run) => run.id === id) as RunReport;
  const entries = ranked.map((one): Entry => ({ ...one, name: runOf(one.run).name, label: runOf(one.run).label }));
  const [top, ...rivals] = entries;
  if (!top) {
    const start =
      leftOut.length > 0 ? "No agent has a score yet." : "No agent has run yet, so there is nothing to decide.";
    return { outcome: "no-score", leader: null, text: sentences(start, ...leftOutTexts(leftOut, runOf)) };
  }

  const against = (id: string) =>
    comparisons.find(({ firstRun, secondRun }) => [top.run, id].every((one) => one === firstRun || one === secondRun));
  const isWon = (one: RunComparison | undefined) => one?.significant === true && one.firstRun === top.run;
  const upsets = leftOut.flatMap(({ run }) => against(run) ?? []).filter((one) => one.significant && !isWon(one));
  // A small run cannot be shown to be behind, so it holds up a verdict only if it is ahead, or failed to get any score.
  const open = leftOut.filter(({ run, isSmall, hasFailed }) => {
    return hasFailed || upsets.some(({ firstRun }) => firstRun === run) || !(isSmall || isWon(against(run)));
  });
  const others = [
    ...upsets.map((one) => aheadText(one, runOf(one.firstRun).label, top.label)),
    ...leftOutTexts([...new Set([...open, ...leftOut])], runOf),
  ];
  const doubt = open.length > 0 && "Cannot tell who is first.";
  if (rivals.length === 0) {
    const advice = leftOut.length === 0 && "A second agent would give a comparison.";
    const text = sentences(doubt, aloneText(top, runOf(top.run), tasks, metric), advice, ...others);
    return { outcome: doubt ? "cannot-tell" : "alone", leader: null, text };
  }

  const leadOver = ({ run }: Entry) => {
    const one = against(run);
    return one ? one.difference.value * (one.firstRun === top.run ? 1 : -1) : -1;
  };
  const beaten = rivals.filter(({ run }) => isWon(against(run)));
  const unbeaten = rivals.filter((rival) => !beaten.includes(rival));
  const closest = (unbeaten.length > 0 ? unbeaten : beaten).toSorted((a, b) => leadOver(a) - leadOver(b))[0] as Entry;
  const comparison = against(closest.run);
  const alsoBeaten = beaten.filter((rival) => rival !== closest).map(({ label }) => label);
  const alsoOpen = unbeaten.filter((rival) => rival !== closest && rival.missing > 0).map(({ label }) => label);
  const isAhead = unbeaten.length === 0 && !doubt;
  const text = sentences(
    comparison?.significant && doubt,
    ...pairTexts(top, closest, comparison),
    alsoBeaten.length > 0 && `${top.label} is ${isWon(comparison) ? "also " : ""}ahead of ${some(alsoBeaten)}.`,
    alsoOpen.length > 0 && `Nor is ${top.label} shown to be ahead of ${some(alsoOpen)}, where scores are missing.`,
    ...others,
  );
  return { outcome: isAhead ? "ahead" : "cannot-tell", leader: isAhead ? top.name : null, text };
}

const sentences = (...texts: (string | false | undefined)[]) => texts.filter(Boolean).join(" ");

function leftOutTexts(leftOut: LeftOutRun[], runOf: (id: string) => RunReport): string[] {
  const explained = leftOut.slice(0, MOST_EXPLAINED).map(({ text }) => text);
  const rest = leftOut.slice(MOST_EXPLAINED).map(({ run }) => runOf(run).label);
  return rest.length > 0 ? [...explained, `Also left out: ${rest.join(", ")}.`] : explained;
}

function aloneText(entry: Entry, { gradedTasks }: RunReport, tasks: number, metric: string): string {
  const { label, score, costPerAttempt, missing } = entry;
  const cost = costPerAttempt ? `, at ${dollars(costPerAttempt)} an attempt` : "";
  const range = `It lacks ${count(missing, "score")}, and with ${missing === 1 ? "that" : "those"} would have ${rangeText(entry)}.`;
  return sentences(
    `${label} scores ${percent(score.value ?? 0)} ${metric} (${intervalText(score)}) on ${count(Math.min(gradedTasks, tasks), "task")}${cost}.`,
    missing > 0 && range,
  );
}

function pairTexts(top: Entry, rival: Entry, comparison: RunComparison | undefined): (string | false)[] {
  if (!comparison) return [`Cannot tell ${top.label} from ${rival.label}: no task has a score for both.`, RETRY];
  const [first, second] = comparison.firstRun === top.run ? [top, rival] : [rival, top];
  return [
    (comparison.significant ? aheadText : doubtText)(comparison, first.label, second.label),
    missingText(comparison, first.label, second.label),
    costText(first, second),
  ];
}

function scoresText({ scores: [first, second], metric, tasks }: RunComparison): string {
  return `${percent(first)} against ${percent(second)} ${metric} on ${count(tasks, "task")}`;
}

function aheadText(one: RunComparison, first: string, second: string): string {
  return `${first} is ahead of ${second} by ${pointsText(one.difference.value)}: ${scoresText(one)} (p ${pText(one.adjustedP, "= ")}).`;
}

function doubtText(one: RunComparison, first: string, second: string): string {
  const { difference, tasksNeeded, missing } = one;
  const start = `Cannot tell ${first} from ${second}: ${scoresText(one)}.`;
  // Then it is the missing scores that stand in the way, and more tasks would not help.
  if (missing && missing.gradedP < ALPHA) return start;
  if (tasksNeeded === null)
    return `${start} That does not make them equal: a gap of 10 points takes about ${rounded(tasksToShow(0.1))} tasks to show.`;
  return `${start} If that gap of ${pointsText(difference.value)} is real, about ${count(Math.max(rounded(tasksNeeded), one.tasks + 1), "task")} would show it.`;
}

const rounded = (tasks: number) => Number(tasks.toPrecision(2));

function missingText({ missing, significant }: RunComparison, first: string, second: string): string | false {
  if (!missing) return false;
  const lacks = [first, second].flatMap((label, side) => {
    const scores = missing.scores[side] as number;
    return scores > 0 ? `${label} lacks ${count(scores, "score")}` : [];
  });
  const them = sum(missing.scores) === 1 ? "it" : "them";
  if (significant)
    return `${lacks.join(" and ")}, and the lead holds in the worst case, at ${pointsText(missing.low)}.`;
  return `${lacks.join(" and ")}, and with ${them} the gap could be from ${signedPoints(missing.low)} to ${signedPoints(missing.high)} points. ${RETRY}`;
}

function costText(first: RankedRun, second: RankedRun): string {
  if (first.costPerAttempt === null && second.costPerAttempt === null) return "What they cost is unknown.";
  const amount = (cost: number | null) => (cost === null ? "an unknown amount" : dollars(cost));
  return `An attempt costs ${amount(first.costPerAttempt)} against ${amount(second.costPerAttempt)}.`;
}
