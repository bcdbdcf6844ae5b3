import { groupBy } from "../../../common/grouping.ts";
import { sum } from "../../../domain/metric.ts";
import type { Table } from "../../../domain/table.ts";
import type { ScoredRun } from "../../../report/document.ts";
import { addCounts, estimates } from "../../../report/estimate.ts";
import { CHANGE_METRICS, countedPoints, POINT_METRICS, typeTallyOf, valuesOf } from "../judging/verdict.ts";
import { isTwin } from "../key.ts";
import { TYPES, typeLabel } from "../types.ts";
import {
  AGENT,
  isPaper,
  keyOf,
  number,
  POINT_COLUMNS,
  ratioOrNull,
  share,
  storedVerdict,
  sumCounts,
  text,
} from "./columns.ts";

const CHANGE_COLUMNS = {
  changePrecision: share("precision"),
  changeRecall: share("recall"),
  changeF1: share("f1"),
  accuracy: share("accuracy"),
};

export function byChange(runs: ScoredRun[]): Table {
  const rows = runs.map(({ report: { name: agent }, scored }) => {
    const counts = sumCounts(scored);
    const clean = sumCounts(
      scored.filter((attempt) => storedVerdict(attempt).findings.length === 0 && !isTwin(keyOf(attempt))),
      (verdict, { grade }) => {
        const points = countedPoints(verdict);
        const rated = points.flatMap(({ severity }) => severity ?? []);
        return { ...grade.counts, alarmed: Number(points.length > 0), rated: rated.length, severity: sum(rated) };
      },
    );
    return {
      agent,
      ...valuesOf(CHANGE_METRICS, counts),
      falsePerChange: ratioOrNull((counts.points ?? 0) - (counts.right ?? 0), counts.tasks),
      alarmedClean: ratioOrNull(clean.alarmed ?? 0, clean.tasks),
      falsePerClean: ratioOrNull(clean.points, clean.tasks),
      severityOnClean: ratioOrNull(clean.severity, clean.rated),
      approvedClean: ratioOrNull(clean.passed, clean.tasks),
    };
  });
  const columns = {
    ...AGENT,
    ...CHANGE_COLUMNS,
    falsePerChange: number("false alarms per change"),
    alarmedClean: share("clean changes with one"),
    falsePerClean: number("per clean change"),
    severityOnClean: number("their severity"),
    approvedClean: share("clean ones not blocked"),
  };
  const note =
    "A review blocks a change if it has findings and does not approve. So it can raise a false alarm and not block.";
  return { name: "changes", title: "Whole changes: does it block the faulty and pass the clean?", columns, rows, note };
}

export function flagEverything(runs: ScoredRun[]): Table {
  const keys = [...new Set(runs.flatMap(({ scored }) => scored.map(keyOf)))].filter((key) => !isTwin(key));
  const counts = addCounts(
    keys.map(({ findings: { length }, blanket: { points, found, guessed } }) => {
      const faulty = Math.sign(length);
      return { tasks: 1, flagged: 1, faulty, caught: faulty, known: length, points, found, right: found, guessed };
    }),
  );
  const { known = 0, tasks = 0, guessed = 0 } = counts;
  const isByLocation = runs[0]?.run.judge?.grader === "location";
  const change = valuesOf(CHANGE_METRICS, counts);
  const rows: Table["rows"] = [
    ...(isByLocation
      ? [
          { level: "points, with one on every edit", ...valuesOf(POINT_METRICS, counts), accuracy: null },
          {
            level: "points, with one on the longest edit",
            ...valuesOf(POINT_METRICS, { known, points: tasks, right: guessed, found: guessed }),
            accuracy: null,
          },
        ]
      : []),
    {
      level: "whole changes",
      precision: change.changePrecision ?? null,
      recall: change.changeRecall ?? null,
      f1: change.changeF1 ?? null,
      accuracy: change.accuracy ?? null,
    },
  ];
  const columns = { level: text("level"), ...POINT_COLUMNS, accuracy: share("accuracy") };
  return {
    name: "flag-everything",
    title: "What flagging everything would score",
    columns,
    rows: keys.length > 0 ? rows : [],
  };
}

export function bySource(runs: ScoredRun[]): Table {
  const groups = [...new Set(runs.flatMap(({ scored }) => scored.map((attempt) => keyOf(attempt).group)))].sort();
  const rows = groups.flatMap((source) =>
    runs.flatMap(({ report: { name: agent }, scored }) => {
      const attempts = scored.filter((attempt) => keyOf(attempt).group === source);
      const { tasks = 0, faulty = 0 } = sumCounts(attempts);
      return attempts.length > 0
        ? { source, agent, faulty, clean: tasks - faulty, ...estimates(POINT_METRICS, attempts) }
        : [];
    }),
  );
  const columns = {
    source: text("source"),
    ...AGENT,
    faulty: number("faulty"),
    clean: number("clean"),
    ...POINT_COLUMNS,
  };
  return {
    name: "sources",
    title: "By source",
    columns,
    rows,
    ...(groups.length > 1 && { note: "The main score covers all these sources together." }),
    ...(groups.includes("traced") && {
      warning: "Some defects are traced by git blame alone, with no test. Blame is wrong about a third of the time.",
    }),
  };
}

export function byType(runs: ScoredRun[]): Table {
  const sets: [string, (type: string) => boolean][] = [
    ["evolvability", (type) => type.startsWith("E.")],
    ["functional", (type) => type.startsWith("F.")],
    ...Object.keys(TYPES).map((code): (typeof sets)[number] => [typeLabel(code), (type) => type === code]),
  ];
  const rows = runs.flatMap((run) => {
    const isKeyTyped = run.scored.some((attempt) => keyOf(attempt).findings.some(({ type }) => type));
    const arePointsTyped = run.scored.every((attempt) => storedVerdict(attempt).points.every(({ type }) => type));
    return sets.flatMap(([type, isOfType]) => {
      const counts = sumCounts(run.scored, (verdict) => typeTallyOf(verdict, isOfType, isPaper(run) && arePointsTyped));
      const { known = 0, points = 0 } = counts;
      if (!isKeyTyped || known + points === 0) return [];
      const values = { ...valuesOf(POINT_METRICS, counts), ...(known === 0 && { recall: null, f1: null }) };
      return {
        agent: run.report.name,
        type,
        known,
        points,
        ...values,
        ...(!arePointsTyped && { points: null, precision: null, f1: null }),
      };
    });
  });
  return {
    name: "types",
    title: "By type",
    columns: { ...AGENT, type: text("type"), known: number("known"), points: number("points"), ...POINT_COLUMNS },
    rows,
  };
}

export function byProblemCount(runs: ScoredRun[]): Table {
  const rows = runs.flatMap(({ report: { name: agent }, scored }) => {
    const buckets = [...groupBy(scored, (attempt) => Math.min(5, storedVerdict(attempt).findings.length))]
      .filter(([count]) => count > 0)
      .sort(([a], [b]) => a - b);
    return buckets.map(([count, attempts]) => {
      const counts = sumCounts(attempts);
      return {
        agent,
        problems: count < 5 ? String(count) : "5 or more",
        tasks: counts.tasks ?? 0,
        ...valuesOf(POINT_METRICS, counts),
      };
    });
  });
  const columns = { ...AGENT, problems: text("problems"), tasks: number("changes"), ...POINT_COLUMNS };
  return {
    name: "problem-counts",
    title: "By the number of problems in a change",
    columns,
    rows: rows.every(({ problems }) => problems === "1") ? [] : rows,
  };
}
