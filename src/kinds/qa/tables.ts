import { groupBy } from "../../common/grouping.ts";
import { mean } from "../../domain/metric.ts";
import { isControl } from "../../domain/run.ts";
import { column, type Table } from "../../domain/table.ts";
import type { Analyse, ScoredRun } from "../../report/document.ts";
import { addCounts, countsByTask, estimates, type Scored } from "../../report/estimate.ts";
import { type AnswerVerdict, SCORE, TOTAL } from "./judging/judges.ts";
import { DIMENSIONS, HIGHEST } from "./judging/model-judge.ts";
import type { QaKey } from "./key.ts";

const AGENT = { agent: column.text("agent") };

/** Keys and verdicts were checked when they were stored. */
const keyOf = ({ task }: Scored) => task.key as QaKey;
const verdictOf = ({ grade }: Scored) => (grade.details ?? {}) as AnswerVerdict;

const BREAKDOWNS: [name: string, of: (key: QaKey) => string | null | undefined, note?: string][] = [
  ["source", ({ source }) => source, "Each source is scored in its own way, so compare agents within one."],
  ["set", ({ group }) => group],
  ["sort", ({ exact }) => exact?.sort],
  ["category", ({ category }) => category ?? "unknown"],
  ["intent", ({ intent }) => intent],
  ["repository", ({ repository }) => repository],
];

export const analyse: Analyse = (all) => {
  const graded = all.filter(({ scored }) => scored.length > 0);
  const agents = graded.filter(({ run }) => !isControl(run.spec.scaffold));
  const shown = agents.length > 0 ? agents : graded.slice(0, 1);
  const tables = [
    dimensions(graded),
    ...BREAKDOWNS.flatMap((definition) => breakdown(shown, ...definition) ?? []),
    tokens(agents),
    caveats(agents),
  ];
  return tables.filter(({ rows }) => rows.length > 0);
};

/** A table of scores by group. Undefined if all questions fall into one group. */
function breakdown(
  runs: ScoredRun[],
  name: string,
  groupOf: (key: QaKey) => string | null | undefined,
  note?: string,
): Table | undefined {
  const rows = runs.flatMap((run) =>
    [...groupBy(run.scored, (attempt) => groupOf(keyOf(attempt)))].flatMap(([group, attempts]) =>
      group
        ? {
            group,
            agent: run.report.name,
            questions: countsByTask(attempts).length,
            ...estimates([SCORE, TOTAL], attempts),
            tokens: tokensOf(run, attempts),
          }
        : [],
    ),
  );
  if (new Set(rows.map(({ group }) => group)).size < 2) return undefined;
  const isJudged = runs.some(({ run }) => run.judge?.model);
  return {
    name: `by-${name}`,
    title: `By ${name}`,
    columns: {
      group: column.text(name),
      ...AGENT,
      questions: column.number("questions"),
      score: column.share("score"),
      ...(isJudged && { total: column.share("total") }),
      ...(rows.some((row) => row.tokens !== null) && { tokens: column.number("tokens a question") }),
    },
    rows: rows.sort((a, b) => a.group.localeCompare(b.group)),
    ...(note && { note }),
  };
}

function tokensOf(
  { report }: ScoredRun,
  scored: Scored[],
  parts: ("input" | "output")[] = ["input", "output"],
): number | null {
  const wanted = new Set(scored.map(({ task, number }) => `${task.id} ${number}`));
  const attempts = report.attempts.filter(({ task, attempt }) => wanted.has(`${task} ${attempt}`));
  if (attempts.every(({ usage }) => usage.length === 0)) return null;
  return Math.round(
    mean(attempts.map((attempt) => parts.reduce((total, part) => total + attempt.tokens[part], 0))) ?? 0,
  );
}

function dimensions(runs: ScoredRun[]): Table {
  const rows = runs.flatMap(({ report: { name: agent }, scored }) => {
    const { judged, ...counts } = addCounts(countsByTask(scored).map((task) => task.counts));
    if (!judged) return [];
    const points = DIMENSIONS.map((name) => [name, (HIGHEST * (counts[name] ?? 0)) / judged]);
    return { agent, ...Object.fromEntries(points), total: (100 * (counts.total ?? 0)) / judged };
  });
  return {
    name: "dimensions",
    title: "The five dimensions, of 20 points each",
    columns: { ...AGENT, ...Object.fromEntries([...DIMENSIONS, "total"].map((name) => [name, column.number(name)])) },
    rows,
    note: "Clarity, relevance and reasoning are 60 of the 100 points, and a wrong answer can earn them.",
  };
}

function tokens(runs: ScoredRun[]): Table {
  const rows = runs.map((run) => ({
    agent: run.report.name,
    input: tokensOf(run, run.scored, ["input"]),
    output: tokensOf(run, run.scored, ["output"]),
  }));
  return {
    name: "tokens",
    title: "Tokens for each question",
    columns: { ...AGENT, input: column.number("in"), output: column.number("out") },
    rows: rows.filter(({ input }) => input !== null),
  };
}

function caveats(runs: ScoredRun[]): Table {
  const rows = runs.flatMap(({ report: { name: agent }, scored }) => {
    const remark = (holds: (attempt: Scored) => unknown, before: string, after: string) => {
      const number = scored.filter(holds).length;
      return number > 0 ? { agent, caveat: `${before} in ${number} of ${scored.length} attempts. ${after}` } : [];
    };
    return [
      remark((attempt) => verdictOf(attempt).flaw === "empty", "gave no answer", "Each has the lowest score."),
      remark(
        ({ grade }) => grade.atMost,
        "gave no list after `Answer:` and lost points",
        "Prose can be misread, so those scores may be too low.",
      ),
      remark(
        (attempt) => verdictOf(attempt).isUnchecked,
        "had citations that were not checked",
        "The repository could not be fetched.",
      ),
    ].flat();
  });
  return { name: "caveats", title: "Caveats", columns: { agent: column.text(""), caveat: column.text("") }, rows };
}
