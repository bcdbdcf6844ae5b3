import { mean, sum } from "../../../domain/metric.ts";
import { isControl } from "../../../domain/run.ts";
import type { Table } from "../../../domain/table.ts";
import type { Analyse, ScoredRun } from "../../../report/document.ts";
import { CAUSES } from "../judging/measures.ts";
import { countedPoints, NOISE_SORTS } from "../judging/verdict.ts";
import { byPairs } from "../twins/table.ts";
import { byAuthor, byDrafts, foundInCommon, repeats } from "./across-runs.ts";
import { byChange, byProblemCount, bySource, byType, flagEverything } from "./breakdowns.ts";
import { AGENT, keyOf, number, share, storedVerdict, text } from "./columns.ts";

export const analyse: Analyse = (all) => {
  const graded = all.filter(({ scored }) => scored.length > 0);
  const agents = graded.filter(({ run }) => !isControl(run.spec.scaffold));
  const tables = [
    byPairs(agents),
    bySource(agents.length > 0 ? agents : graded),
    byChange(graded),
    uncounted(agents),
    flagEverything(graded),
    ...[byType, byProblemCount, repeats, foundInCommon, byDrafts].map((make) => make(agents)),
    ...byAuthor(agents),
    causes(agents),
    poorMeasures(graded),
    caveats(agents),
  ];
  return tables.filter(({ rows }) => rows.length > 0);
};

/** The remarks that count neither way. */
function uncounted(runs: ScoredRun[]): Table {
  const rows = runs.flatMap(({ report: { name: agent }, scored }) => {
    const verdicts = scored.map(storedVerdict);
    const noise = verdicts.flatMap((verdict) => verdict.noise ?? []);
    const points = sum(verdicts.map((verdict) => countedPoints(verdict).length));
    const trueOnes = sum(verdicts.map((verdict) => verdict.points.length)) - points;
    if (noise.length + trueOnes === 0) return [];
    const bySort = NOISE_SORTS.map((sort) => [sort, noise.filter((remark) => remark.sort === sort).length]);
    return {
      agent,
      reviews: scored.length,
      points,
      true: trueOnes,
      noise: noise.length,
      ...Object.fromEntries(bySort),
    };
  });
  const columns = {
    ...AGENT,
    reviews: number("reviews"),
    points: number("points"),
    true: number("true, not in the key"),
    noise: number("noise"),
    ...Object.fromEntries(NOISE_SORTS.map((sort) => [sort, number(sort)])),
  };
  const note = "Only the points are scored. A model judge calls a point true after checking it against the code.";
  return { name: "noise", title: "Remarks that count neither way", columns, rows, note };
}

function causes(runs: ScoredRun[]): Table {
  const rows = runs.flatMap(({ report: { name: agent }, scored }) => {
    const labels = scored.flatMap((attempt) => storedVerdict(attempt).points.flatMap(({ cause }) => cause ?? []));
    return CAUSES.flatMap((cause) => {
      const points = labels.filter((label) => label === cause).length;
      return points > 0 ? { agent, cause, points, share: points / labels.length } : [];
    });
  });
  const columns = { ...AGENT, cause: text("cause"), points: number("points"), share: share("share") };
  return {
    name: "causes",
    title: "Why points match nothing",
    columns,
    rows,
    note: "Model-labelled, and no part of the score.",
  };
}

function poorMeasures(runs: ScoredRun[]): Table {
  const rows = runs.map(({ report: { name: agent }, scored }) => {
    const meanOf = (name: "bleu" | "rating") => mean(scored.flatMap((attempt) => storedVerdict(attempt)[name] ?? []));
    return { agent, bleu: meanOf("bleu"), rating: meanOf("rating") };
  });
  return {
    name: "poor-measures",
    title: "Poor measures",
    columns: { ...AGENT, bleu: share("BLEU"), rating: number("a model's score, 1 to 10") },
    rows: rows.filter(({ bleu, rating }) => bleu !== null || rating !== null),
    note: "Do not choose by these. In the paper, matching agreed with people's preferences at 0.53 to 0.62, such a score at 0.31 to 0.45, and BLEU less than chance.",
  };
}

const POSTED =
  "is graded only on the changes that it commented on, so where it kept silent it is not counted. People had read its comments, and seldom repeated them: its true findings can be missing from the key, and the defects that escaped are those that it did not stop. It also saw the whole repository and discussion. Do not rank it against the others.";

function caveats(runs: ScoredRun[]): Table {
  const rows = runs.flatMap(({ run, report: { name: agent }, scored }) => {
    const flawed = (flaw: string) => scored.filter((attempt) => storedVerdict(attempt).flaw === flaw).length;
    const unpaired = new Set(scored.filter((attempt) => attempt.task.flags.includes("unpaired")).map(keyOf)).size;
    const byDiff = scored.filter((attempt) => storedVerdict(attempt).isCheckedByDiff).length;
    const remarks = [
      run.spec.scaffold === "posted" && POSTED,
      flawed("missing") > 0 &&
        `handed in no review in ${flawed("missing")} of ${scored.length} attempts. Each counts as a miss.`,
      flawed("unplaced") > 0 &&
        `named no line in ${flawed("unplaced")} of ${scored.length} reviews, which the location judge cannot credit. --judge MODEL reads prose.`,
      flawed("empty") > 0 &&
        `said nothing in ${flawed("empty")} of ${scored.length} attempts, which counts as approving.`,
      flawed("prose") > 0 &&
        `gave ${flawed("prose")} reviews in prose that the location judge took for approvals, by their words.`,
      byDiff > 0 &&
        `had the points of ${byDiff} reviews checked against the diff alone, since the repository was not at hand.`,
      unpaired > 0 && `met ${unpaired} more faulty changes than clean ones, which flatters precision.`,
    ];
    return remarks.flatMap((caveat) => (caveat ? { agent, caveat } : []));
  });
  return { name: "caveats", title: "Caveats", columns: { agent: text(""), caveat: text("") }, rows };
}
