import { count, dollars, listSome, percent } from "../common/words.ts";
import { sum } from "../domain/metric.ts";
import { intervalText, pointsText, pText, rangeText, signedPoints } from "./cells.ts";
import type { LeftOutRun, RankedRun, Ranking, RunComparison, RunReport, Verdict } from "./document.ts";
import { tasksToShow } from "./statistics/detectable.ts";
import { ALPHA } from "./statistics/levels.ts";

type NamedRun = RankedRun & Pick<RunReport, "name" | "label">;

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
  const entries = ranked.map((figures): NamedRun => {
    const { name, label } = runOf(figures.run);
    return { ...figures, name, label };
  });
  const [top, ...rivals] = entries;
  if (!top) {
    const start =
      leftOut.length > 0 ? "No agent has a score yet." : "No agent has run yet, so there is nothing to decide.";
    return { outcome: "no-score", leader: null, text: sentences(start, ...leftOutTexts(leftOut, runOf)) };
  }

  const against = (id: string) =>
    comparisons.find(({ firstRun, secondRun }) => [top.run, id].every((run) => run === firstRun || run === secondRun));
  const isWon = (comparison: RunComparison | undefined) =>
    comparison?.significant === true && comparison.firstRun === top.run;
  const losses = leftOut
    .flatMap(({ run }) => against(run) ?? [])
    .filter((comparison) => comparison.significant && !isWon(comparison));
  const blocking = leftOut.filter(({ run, isSmall, hasFailed }) => {
    if (hasFailed || losses.some(({ firstRun }) => firstRun === run)) return true;
    // A small run cannot be shown to be behind, so that is not asked of it.
    return !isSmall && !isWon(against(run));
  });
  const others = [
    ...losses.map((comparison) => aheadText(comparison, runOf(comparison.firstRun).label, top.label)),
    ...leftOutTexts([...new Set([...blocking, ...leftOut])], runOf),
  ];
  const doubt = blocking.length > 0 && "Cannot tell who is first.";
  if (rivals.length === 0) {
    const advice = leftOut.length === 0 && "A second agent would give a comparison.";
    const text = sentences(doubt, aloneText(top, runOf(top.run), tasks, metric), advice, ...others);
    return { outcome: doubt ? "cannot-tell" : "alone", leader: null, text };
  }

  const leadOver = ({ run }: NamedRun) => {
    const pair = against(run);
    if (!pair) return -1;
    return pair.firstRun === top.run ? pair.difference.value : -pair.difference.value;
  };
  const beaten = rivals.filter(({ run }) => isWon(against(run)));
  const unbeaten = rivals.filter((rival) => !beaten.includes(rival));
  const closest = (unbeaten.length > 0 ? unbeaten : beaten).toSorted(
    (a, b) => leadOver(a) - leadOver(b),
  )[0] as NamedRun;
  const comparison = against(closest.run);
  const alsoBeaten = beaten.filter((rival) => rival !== closest).map(({ label }) => label);
  const alsoOpen = unbeaten.filter((rival) => rival !== closest && rival.missing > 0).map(({ label }) => label);
  const isAhead = unbeaten.length === 0 && !doubt;
  const text = sentences(
    comparison?.significant && doubt,
    ...pairTexts(top, closest, comparison),
    alsoBeaten.length > 0 && `${top.label} is ${isWon(comparison) ? "also " : ""}ahead of ${listSome(alsoBeaten)}.`,
    alsoOpen.length > 0 && `Nor is ${top.label} shown to be ahead of ${listSome(alsoOpen)}, where scores are missing.`,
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

function aloneText(entry: NamedRun, { gradedTasks }: RunReport, tasks: number, metric: string): string {
  const { label, score, costPerAttempt, missing } = entry;
  const cost = costPerAttempt ? `, at ${dollars(costPerAttempt)} an attempt` : "";
  const range = `It lacks ${count(missing, "score")}, and with ${missing === 1 ? "that" : "those"} would have ${rangeText(entry)}.`;
  return sentences(
    `${label} scores ${percent(score.value ?? 0)} ${metric} (${intervalText(score)}) on ${count(Math.min(gradedTasks, tasks), "task")}${cost}.`,
    missing > 0 && range,
  );
}

function pairTexts(top: NamedRun, rival: NamedRun, comparison: RunComparison | undefined): (string | false)[] {
  if (!comparison) return [`Cannot tell ${top.label} from ${rival.label}: no task has a score for both.`, RETRY];
  const isTopFirst = comparison.firstRun === top.run;
  const first = isTopFirst ? top : rival;
  const second = isTopFirst ? rival : top;
  const describe = comparison.significant ? aheadText : doubtText;
  return [
    describe(comparison, first.label, second.label),
    missingText(comparison, first.label, second.label),
    costText(first, second),
  ];
}

function scoresText({ scores: [first, second], metric, tasks }: RunComparison): string {
  return `${percent(first)} against ${percent(second)} ${metric} on ${count(tasks, "task")}`;
}

function aheadText(comparison: RunComparison, first: string, second: string): string {
  return `${first} is ahead of ${second} by ${pointsText(comparison.difference.value)}: ${scoresText(comparison)} (p ${pText(comparison.adjustedP, "= ")}).`;
}

function doubtText(comparison: RunComparison, first: string, second: string): string {
  const { difference, tasksNeeded, missing } = comparison;
  const start = `Cannot tell ${first} from ${second}: ${scoresText(comparison)}.`;
  // Then it is the missing scores that stand in the way, and more tasks would not help.
  if (missing && missing.gradedP < ALPHA) return start;
  if (tasksNeeded === null)
    return `${start} That does not make them equal: a gap of 10 points takes about ${rounded(tasksToShow(0.1))} tasks to show.`;
  return `${start} If that gap of ${pointsText(difference.value)} is real, about ${count(Math.max(rounded(tasksNeeded), comparison.tasks + 1), "task")} would show it.`;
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
