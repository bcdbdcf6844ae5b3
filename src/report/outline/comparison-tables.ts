import type { Table } from "../../domain/table.ts";
import { pText, signedPoints } from "../cells.ts";
import type { Comparison } from "../compare.ts";
import type { Effect, Ranking, RunComparison, RunReport } from "../document.ts";
import { marginPoints, ratioText } from "../margin-text.ts";
import { ALPHA } from "../statistics/levels.ts";
import { tableOf } from "./run-tables.ts";

const TESTS = {
  mcnemar: "the exact McNemar test",
  "sign-flip": "the sign-flip test",
  bootstrap: "a bootstrap over tasks",
  betting: "a betting test that holds at every look",
};

/** Says why the test is not passed where the row's interval or range lies wholly above zero. */
function findingText({ significant, difference, missing, p, isCircular }: Comparison): string {
  if (significant) return "yes";
  if (Math.max(difference.low ?? 0, missing?.low ?? 0) <= 0) return "cannot tell";
  if (isCircular) return "cannot tell until the run is finished";
  if (p < ALPHA) return "cannot tell, among so many pairs";
  if (!missing || missing.gradedP >= ALPHA) return "cannot tell from so few tasks";
  return missing.scores.some((lacking) => lacking > 0)
    ? "cannot tell without the missing scores"
    : "cannot tell, as scores may be too low";
}

function cellsOf<Row extends Comparison>(): Parameters<typeof tableOf<Row>>[2] {
  return [
    ["higher", "text", ({ first }) => first],
    ["lower", "text", ({ second }) => second],
    ["points", "number", ({ difference }) => signedPoints(difference.value)],
    [
      "95% interval",
      "text",
      ({ difference: { low, high } }) =>
        low === null || high === null ? "-" : `${signedPoints(low)} to ${signedPoints(high)}`,
    ],
    ["wins", "number", ({ wins }) => wins],
    ["losses", "number", ({ losses }) => losses],
    ["ties", "number", ({ ties }) => ties],
    [
      "with missing scores",
      "text",
      ({ missing }) => missing && `${signedPoints(missing.low)} to ${signedPoints(missing.high)}`,
    ],
    ["p", "number", ({ adjustedP }) => pText(adjustedP)],
    ["a real lead?", "text", findingText],
  ];
}

function methodOf(rows: Comparison[]): string {
  const tests = [...new Set(rows.map(({ test }) => TESTS[test]))].join(" or ");
  const correction = rows.every(({ stage }) => stage === "finished") ? "Holm-corrected" : "corrected";
  const worstCase = rows.some(({ missing }) => missing)
    ? " Where scores are missing, p is for the case that is worst for the higher one."
    : "";
  return `p is from ${tests}${rows.length > 1 ? `, ${correction} for ${rows.length} comparisons` : ""}. It decides; the interval is approximate.${worstCase}`;
}

/** The pairs of ranked runs, and then those with a run that is left out. Each table is corrected by itself. */
export function comparisonsTables(comparisons: RunComparison[], { ranked }: Ranking, runs: RunReport[]): Table[] {
  const ids = new Set(ranked.map(({ run }) => run));
  const isRanked = ({ firstRun, secondRun }: RunComparison) => ids.has(firstRun) && ids.has(secondRun);
  const table = (name: string, subject: string, rows: Comparison[]) => {
    const title = `${subject}, by ${rows[0]?.metric} on the tasks that both were graded on`;
    return tableOf({ name, title, note: methodOf(rows) }, rows, cellsOf());
  };
  if (runs.some(({ baseline }) => baseline !== null))
    return [table("comparisons", "Against the baseline", comparisons)];
  const others = comparisons.filter((entry) => !isRanked(entry));
  return [
    table("comparisons", "Pairs", comparisons.filter(isRanked)),
    table("other-comparisons", "Pairs with a run that is left out", others),
  ];
}

export function marginsTable(comparisons: RunComparison[], runs: RunReport[]): Table {
  const findings = comparisons.flatMap(({ margin }) => margin ?? []);
  const labelOf = (id: string) => runs.find((run) => run.id === id)?.label ?? id;
  const title = `Within ${marginPoints(findings[0]?.margin ?? 0)}?`;
  // The verdict says all of a single pair.
  return tableOf({ name: "margins", title }, findings.length > 1 ? findings : [], [
    ["agent", "text", ({ candidateRun }) => labelOf(candidateRun)],
    ["against", "text", ({ referenceRun }) => labelOf(referenceRun)],
    ["points", "text", ({ interval }) => interval && `${signedPoints(interval.low)} to ${signedPoints(interval.high)}`],
    ["verdict", "text", ({ outcome }) => outcome.replace("-", " ")],
    ["cost", "text", ({ cost }) => cost && ratioText(cost)],
    ["time", "text", ({ time }) => time && ratioText(time)],
  ]);
}

export function effectsTable(effects: Effect[]): Table {
  return tableOf(
    { name: "effects", title: "The model's effect and the scaffold's", note: methodOf(effects) },
    effects,
    [
      ["effect of", "text", ({ of }) => of],
      ...cellsOf<Effect>(),
      ["averaged over", "text", ({ across }) => across.join(", ")],
    ],
  );
}

export function passesTable(agents: RunReport[]): Table {
  const rows = agents.flatMap(({ label, passes }) => passes.map((entry) => ({ label, ...entry })));
  const note = "pass@k: at least one of k attempts gets the full score. pass^k: all of them do.";
  return tableOf({ name: "passes", title: "Over several attempts", note }, rows, [
    ["agent", "text", ({ label }) => label],
    ["k", "number", ({ k }) => k],
    ["pass@k", "share", ({ passAtK }) => passAtK],
    ["pass^k", "share", ({ passHatK }) => passHatK],
    ["tasks", "number", ({ tasks }) => tasks],
  ]);
}
