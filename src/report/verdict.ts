import { count, dollars, listSome } from "../common/words.ts";
import { intervalText, rangeText, scoreText } from "./cells.ts";
import { comparisonOf } from "./compare-runs.ts";
import type { LeftOutRun, RankedRun, Ranking, RunComparison, RunReport, Verdict } from "./document.ts";
import { marginText } from "./margin-text.ts";
import { aheadText, type NamedRun, pairTexts, progressText, sentences } from "./pair-texts.ts";

type Entry = RankedRun & NamedRun;

const MOST_EXPLAINED = 3;

/** `comparisons` are those under the ranking's judge, and `runs` hold every run that the ranking names. */
export function verdictOn(
  ranking: Ranking | undefined,
  runs: RunReport[],
  comparisons: RunComparison[],
  metric: string,
): Verdict {
  const { ranked = [], leftOut = [], tasks = 0 } = ranking ?? {};
  const runOf = (id: string) => runs.find((run) => run.id === id) as RunReport;
  const entries = ranked.map((figures): Entry => {
    const { name, label } = runOf(figures.run);
    return { ...figures, name, label };
  });
  const [top, ...rivals] = entries;
  if (!top) {
    const start =
      leftOut.length > 0 ? "No agent has a score yet." : "No agent has run yet, so there is nothing to decide.";
    return { outcome: "no-score", leader: null, text: sentences(start, ...leftOutTexts(leftOut, runOf)) };
  }

  const winner = earlyWinner(ranking as Ranking, runs, comparisons);
  if (winner) return winner;

  const against = (id: string) => comparisonOf(comparisons, top.run, id);
  const isWon = (comparison: RunComparison | undefined) =>
    comparison?.significant === true && comparison.firstRun === top.run;
  const losses = leftOut
    .flatMap(({ run }) => against(run) ?? [])
    .filter((comparison) => comparison.significant && !isWon(comparison));
  const blocking = leftOut.filter(({ run, reason, isSmall, hasFailed }) => {
    if (hasFailed || losses.some(({ firstRun }) => firstRun === run)) return true;
    // A small run cannot be shown to be behind, so that is not asked of it.
    return !isSmall && reason !== "dropped" && !isWon(against(run));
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

  const leadOver = ({ run }: Entry) => {
    const pair = against(run);
    if (!pair) return -1;
    return pair.firstRun === top.run ? pair.difference.value : -pair.difference.value;
  };
  const beaten = rivals.filter(({ run }) => isWon(against(run)));
  const unbeaten = rivals.filter((rival) => !beaten.includes(rival));
  const closest = (unbeaten.length > 0 ? unbeaten : beaten).toSorted((a, b) => leadOver(a) - leadOver(b))[0] as Entry;
  const comparison = against(closest.run);
  const alsoBeaten = beaten.filter((rival) => rival !== closest).map(({ label }) => label);
  const alsoOpen = unbeaten.filter((rival) => rival !== closest && rival.missing > 0).map(({ label }) => label);
  const otherMargins = rivals.flatMap((rival) => {
    const pair = rival === closest ? undefined : against(rival.run);
    return pair?.margin ? marginText(pair.margin, pair, (id) => runOf(id).label) : [];
  });
  const isAhead = unbeaten.length === 0 && !doubt;
  const text = sentences(
    comparison?.significant && doubt,
    ...pairTexts(top, closest, comparison),
    alsoBeaten.length > 0 && `${top.label} is ${isWon(comparison) ? "also " : ""}ahead of ${listSome(alsoBeaten)}.`,
    alsoOpen.length > 0 && `Nor is ${top.label} shown to be ahead of ${listSome(alsoOpen)}, where scores are missing.`,
    ...otherMargins,
    ...others,
  );
  if (rivals.length === 1 && comparison?.margin && !doubt) return { ...outcomeOf(comparison), text };
  return { outcome: isAhead ? "ahead" : "cannot-tell", leader: isAhead ? top.name : null, text };
}

/** The verdict of a single comparison. Under a margin, a lead of the reference that stays within it is no win. */
export function outcomeOf({ significant, first, firstRun, margin }: RunComparison): Omit<Verdict, "text"> {
  const isCandidateAhead = significant && margin?.candidateRun === firstRun;
  if (!isCandidateAhead && (margin?.outcome === "no-worse" || margin?.outcome === "equivalent"))
    return { outcome: margin.outcome, leader: null };
  return significant ? { outcome: "ahead", leader: first } : { outcome: "cannot-tell", leader: null };
}

/** A run that stopped once it had beaten every other one wins, although the others have tried more tasks. */
function earlyWinner(
  { ranked, leftOut }: Ranking,
  runs: RunReport[],
  comparisons: RunComparison[],
): Verdict | undefined {
  const labelOf = (id: string) => runs.find((run) => run.id === id)?.label ?? id;
  for (const { id, name, label, stage } of runs) {
    if (stage !== "until-decided" || !leftOut.some(({ run }) => run === id)) continue;
    const rivals = [...ranked, ...leftOut.filter(({ run, reason }) => run !== id && reason !== "dropped")];
    const wins = comparisons.filter(({ firstRun, significant }) => significant && firstRun === id);
    if (!rivals.every(({ run }) => comparisonOf(wins, id, run))) continue;
    const texts = wins.map((win) => aheadText(win, label, labelOf(win.secondRun)));
    return { outcome: "ahead", leader: name, text: sentences(...texts, progressText(wins[0] as RunComparison)) };
  }
  return undefined;
}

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
    `${label} scores ${scoreText(score.value ?? 0, metric)} (${intervalText(score)}) on ${count(Math.min(gradedTasks, tasks), "task")}${cost}.`,
    missing > 0 && range,
  );
}
