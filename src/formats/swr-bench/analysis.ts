import { groupBy } from "../../common/grouping.ts";
import type { Counts } from "../../domain/grade.ts";
import { mean, ratio } from "../../domain/metric.ts";
import {
  CHANGE_METRICS,
  countsOf,
  isApproval,
  POINT_METRICS,
  type Point,
  type ReviewVerdict,
  typeTallyOf,
  valuesOf,
} from "../../kinds/review/judging/verdict.ts";
import { TYPES } from "../../kinds/review/types.ts";
import { addCounts } from "../../report/estimate.ts";

const CODES = [...Object.keys(TYPES), "E.1", "E.3"].sort().concat("F.", "E.");

export type Analysis = ReturnType<typeof analysisOf>;

/** The official `analysis_results`, from the metrics that the report uses. The mean of nothing is null. */
export function analysisOf(verdicts: ReviewVerdict[], errors: number) {
  const faulty = verdicts.filter(({ findings }) => findings.length > 0);
  const clean = verdicts.filter(({ findings }) => findings.length === 0);
  const countsIn = (some: ReviewVerdict[]) => addCounts(some.map((verdict) => countsOf(verdict, true)));
  const { caught = 0, flagged = 0, passed = 0, ...all } = countsIn(verdicts);
  const {
    changePrecision = 0,
    changeRecall = 0,
    changeF1 = 0,
    accuracy = 0,
  } = valuesOf(CHANGE_METRICS, countsIn(verdicts));
  const each = faulty.map((verdict) => pointFigures(countsOf(verdict, true)));
  const known = faulty.flatMap(({ findings }) => findings);
  const ofTypes = (has: (type: string) => boolean) => typeFigures(verdicts, has);
  return {
    submit: verdicts.length + errors,
    valid: verdicts.length,
    error: errors,
    overall: {
      precision: rounded(changePrecision),
      recall: rounded(changeRecall),
      f1: rounded(changeF1),
      accuracy,
      tp: caught,
      fp: flagged - caught,
      fn: faulty.length - caught,
      tn: passed,
      ...suffixed(pointFigures(all), "_point"),
      avg_pred_points: mean(verdicts.map(({ points }) => points.length)),
      avg_pred_severity: meanSeverity(pointsIn(verdicts)),
    },
    change: {
      precision_avg: mean(each.map(({ precision }) => precision)),
      recall_avg: mean(each.map(({ recall }) => recall)),
      f1_avg: mean(each.map(({ f1 }) => f1)),
      ...suffixed(pointFigures(countsIn(faulty)), "_total"),
      severity_total: meanSeverity(pointsIn(faulty)),
      gt_points_total: known.length,
      gt_points_avg: mean(faulty.map(({ findings }) => findings.length)),
      gt_types_count: typeCounts(known),
      ...groupFigures(faulty),
    },
    clean: groupFigures(clean),
    change_by_type: Object.fromEntries(CODES.map((code) => [code, ofTypes((type) => type === code)])),
    change_by_F: ofTypes((type) => type.startsWith("F") && CODES.includes(type)),
    change_by_E: ofTypes((type) => type.startsWith("E") && CODES.includes(type)),
  };
}

/** To four places as Python rounds: a tie goes to the even digit. Only an odd number of 32nds is an exact tie. */
export function rounded(value: number): number {
  const isTie = Number.isInteger(value * 32) && (value * 32) % 2 === 1;
  return isTie ? (2 * Math.round(value * 5000)) / 10_000 : Number(value.toFixed(4));
}

function pointFigures(counts: Counts) {
  const { precision = 0, recall = 0, f1 = 0 } = valuesOf(POINT_METRICS, counts);
  const { right = 0, points = 0, known = 0, found = 0 } = counts;
  return {
    precision: rounded(precision),
    recall: rounded(recall),
    f1: rounded(f1),
    tp: right,
    fp: points - right,
    fn: known - found,
  };
}

function groupFigures(verdicts: ReviewVerdict[]) {
  const approved = verdicts.filter(isApproval).length;
  return {
    severity_avg: mean(verdicts.map(({ points }) => meanSeverity(points) ?? 0)),
    identified_as_good_rate: ratio(approved, verdicts.length),
    identified_as_good: approved,
    pred_points_total: pointsIn(verdicts).length,
    pred_points_avg: mean(verdicts.map(({ points }) => points.length)),
    pred_types_count: typeCounts(pointsIn(verdicts)),
    count: verdicts.length,
  };
}

function typeFigures(verdicts: ReviewVerdict[], has: (type: string) => boolean) {
  const ofType = <Item extends { type: string | null }>(items: Item[]) =>
    items.filter(({ type }) => type !== null && has(type));
  return {
    ...pointFigures(addCounts(verdicts.map((verdict) => typeTallyOf(verdict, has, true)))),
    avg_pred_points: mean(verdicts.map(({ points }) => ofType(points).length)),
    avg_gt_points: mean(verdicts.map(({ findings }) => ofType(findings).length)),
    avg_severity: meanSeverity(ofType(pointsIn(verdicts))),
    count: verdicts.length,
  };
}

const pointsIn = (verdicts: ReviewVerdict[]) => verdicts.flatMap(({ points }) => points);
const meanSeverity = (points: Point[]) => mean(points.flatMap(({ severity }) => severity ?? []));

function typeCounts(items: { type: string | null }[]): Record<string, number> {
  return Object.fromEntries([...groupBy(items, ({ type }) => type ?? "")].map(([type, own]) => [type, own.length]));
}

function suffixed<Name extends string, Suffix extends string>(figures: Record<Name, number>, suffix: Suffix) {
  return Object.fromEntries(Object.entries(figures).map(([name, value]) => [name + suffix, value])) as Record<
    `${Name}${Suffix}`,
    number
  >;
}
