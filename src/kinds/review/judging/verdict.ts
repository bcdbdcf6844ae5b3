import { z } from "zod";
import { groupBy } from "../../../common/grouping.ts";
import { firstLine } from "../../../common/lines.ts";
import type { Check, Counts, Grade } from "../../../domain/grade.ts";
import { harmonicMean, type Metric, ratio, share } from "../../../domain/metric.ts";
import type { ReviewKey } from "../key.ts";

/** One objection that a review makes. */
export const Point = z.object({
  id: z.string(),
  text: z.string(),
  type: z.string().nullable(),
  severity: z.number().nullable(),
  /** Why it matches nothing, if a model was asked. */
  cause: z.string().optional(),
  /** What a model made of it against the code, if it matches nothing. */
  checked: z.object({ isTrue: z.boolean(), reasoning: z.string() }).optional(),
});
export type Point = z.infer<typeof Point>;

/** The remarks that are no objection. A `nit` is one that its reviewer marks as such, or rates under the floor. */
export const NOISE_SORTS = ["praise", "summary", "question", "command", "nit"] as const;
export type NoiseSort = (typeof NOISE_SORTS)[number];

/** A judge's decisions about a review, from which the scores are computed. */
export const ReviewVerdict = z.object({
  approves: z.boolean(),
  points: z.array(Point),
  noise: z.array(z.object({ sort: z.enum(NOISE_SORTS), text: z.string() })).optional(),
  /** The key's findings in their order, each with the point that finds it. Those that people `added` follow them. */
  findings: z.array(
    z.object({ type: z.string().nullable(), hitBy: z.string().nullable(), added: z.string().optional() }),
  ),
  /** The repository was not at hand, so points were checked against the diff alone. */
  isCheckedByDiff: z.boolean().optional(),
  /**
   * `missing`: no review was handed in. `empty`: it said nothing. For the location judge, `unplaced`: it named no line,
   * and `prose`: it was taken for an approval by its words.
   */
  flaw: z.enum(["missing", "empty", "unplaced", "prose"]).optional(),
  bleu: z.number().optional(),
  rating: z.number().optional(),
});
export type ReviewVerdict = z.infer<typeof ReviewVerdict>;

export const pointId = (index: number) => `PRED-POINT-${index + 1}`;

export function emptyVerdict({ findings }: Pick<ReviewKey, "findings">, isMissing: boolean): ReviewVerdict {
  const missed = findings.map(({ type }) => ({ type, hitBy: null }));
  return { approves: true, points: [], findings: missed, ...(isMissing && { flaw: "missing" }) };
}

/** To object to a clean change for a true reason is not to flag it. */
export function isApproval(verdict: ReviewVerdict): boolean {
  const objections = verdict.findings.length > 0 ? verdict.points : countedPoints(verdict);
  return verdict.approves || objections.length === 0;
}

/** A point that is true and outside the key counts neither way, so that true trifles cannot raise a score. */
export function countedPoints(verdict: ReviewVerdict): Point[] {
  return verdict.points.filter((point) => isRight(verdict, point) || !point.checked?.isTrue);
}

export function isRight({ findings }: ReviewVerdict, { id }: Point): boolean {
  return findings.some(({ hitBy }) => hitBy === id);
}

export function isFound({ points }: ReviewVerdict, { hitBy }: ReviewVerdict["findings"][number]): boolean {
  return points.some(({ id }) => id === hitBy);
}

/** `right` of the review's `points` match the key, and `found` of the key's `known` findings are matched. */
export type ReviewCounts = Record<"points" | "right" | "known" | "found", number>;

/** The paper's code counts a point that finds two problems as finding one. */
function tallyOf(verdict: ReviewVerdict, paper: boolean): ReviewCounts {
  const ids = (points: Point[]) => new Set(points.map(({ id }) => id)).size;
  const right = ids(verdict.points.filter((point) => isRight(verdict, point)));
  const found = paper ? right : verdict.findings.filter((finding) => isFound(verdict, finding)).length;
  return { points: ids(countedPoints(verdict)), right, known: verdict.findings.length, found };
}

/** Precision goes by the type of the point, and recall by that of the finding. The paper credits a find to the point's type. */
export function typeTallyOf(verdict: ReviewVerdict, isWanted: (type: string) => boolean, paper: boolean): ReviewCounts {
  const isOfType = ({ type }: { type: string | null }) => type !== null && isWanted(type);
  const points = countedPoints(verdict).filter(isOfType);
  const findings = verdict.findings.filter(isOfType);
  const right = points.filter((point) => isRight(verdict, point)).length;
  const missed = findings.filter((finding) => (paper ? finding.hitBy === null : !isFound(verdict, finding))).length;
  const found = paper ? right : findings.length - missed;
  return { points: points.length, right, known: found + missed, found };
}

export function countsOf(verdict: ReviewVerdict, paper: boolean): Counts {
  const isFaulty = verdict.findings.length > 0;
  const isFlagged = !isApproval(verdict);
  // To hand in nothing is not to approve, though the paper's code takes it so.
  const isPassed = !isFaulty && !isFlagged && (paper || verdict.flaw !== "missing");
  return {
    ...tallyOf(verdict, paper),
    tasks: 1,
    faulty: Number(isFaulty),
    flagged: Number(isFlagged),
    caught: Number(isFaulty && isFlagged),
    passed: Number(isPassed),
  };
}

function f1Of(name: string, precision: Metric, recall: Metric): Metric {
  return {
    name,
    value: (counts) => harmonicMean(precision.value(counts), recall.value(counts)),
    whole: (counts) => Math.max(precision.whole(counts), recall.whole(counts)),
  };
}

const precision = { ...share("precision", ["right"], ["points"]), meaning: "its findings that are known problems" };
const recall = { ...share("recall", ["found"], ["known"]), meaning: "the known problems that it finds" };
const changePrecision = share("changePrecision", ["caught"], ["flagged"]);
const changeRecall = share("changeRecall", ["caught"], ["faulty"]);

/** False points have no upper limit, so the worst review is taken to make as many as the longest one that was graded. */
function extremeReviews(seen: Counts[], key: unknown): { worst: ReviewCounts; best: ReviewCounts } {
  const known = (key as ReviewKey).findings.length;
  const mostPoints = seen.reduce((most, { points = 0 }) => Math.max(most, points), 1);
  return {
    worst: { points: mostPoints, right: 0, known, found: 0 },
    best: { points: known, right: known, known, found: known },
  };
}

const f1 = { ...f1Of("f1", precision, recall), meaning: "the harmonic mean of precision and recall" };

/** The better of a finding on every edit, and one on the longest. A model judge credits neither. */
function blindF1({ known = 0, tasks = 0, edits = 0, foundByEvery = 0, foundByLongest = 0 }: Counts) {
  if (known === 0) return undefined;
  return Math.max(
    f1.value({ known, points: edits, right: foundByEvery, found: foundByEvery }),
    f1.value({ known, points: tasks, right: foundByLongest, found: foundByLongest }),
  );
}

export const POINT_METRICS: Metric[] = [precision, recall, { ...f1, blind: blindF1 }].map((metric) => ({
  ...metric,
  isClustered: true,
  successes: ({ found = 0 }) => found,
  extremes: extremeReviews,
}));

export const CHANGE_METRICS: Metric[] = [
  changePrecision,
  changeRecall,
  f1Of("changeF1", changePrecision, changeRecall),
  share("accuracy", ["caught", "passed"], ["tasks"]),
].map((metric) => ({ ...metric, isClustered: true, isDetail: true }));

export function valuesOf(metrics: Metric[], counts: Counts): Record<string, number> {
  return Object.fromEntries(metrics.map((metric) => [metric.name, metric.value(counts)]));
}

/** The score is the task's own F1. On a clean change it is 1 for a review that raises nothing. */
export function gradeOf(grader: string, key: ReviewKey, verdict: ReviewVerdict, paper: boolean): Grade {
  const { points, right, known, found } = tallyOf(verdict, paper);
  const isMissing = verdict.flaw === "missing";
  const score =
    known > 0 ? harmonicMean(ratio(right, points), ratio(found, known)) : Number(points === 0 && !isMissing);
  const reasons = {
    "no-review": isMissing,
    approved: known === 0 && points === 0,
    "false-alarm": known === 0,
    found: score === 1,
    missed: found === 0,
  };
  const checks = [
    ...verdict.findings.map((finding, index): Check => {
      const point = verdict.points.find(({ id }) => id === finding.hitBy);
      return {
        label: firstLine(key.findings[index]?.summary ?? ""),
        result: point ? "met" : "missed",
        reason: point?.text ?? "not found",
      };
    }),
    ...countedPoints(verdict)
      .filter((point) => !isRight(verdict, point))
      .map(
        ({ text, cause, checked }): Check => ({
          label: firstLine(text),
          result: "spurious",
          reason: cause ?? checked?.reasoning ?? "not in the key",
        }),
      ),
  ];
  const reason = Object.entries(reasons).find(([, holds]) => holds)?.[0] ?? "partly-right";
  const counts = { ...countsOf(verdict, paper), ...(grader === "location" && blindCounts(key)) };
  return { grader, score, reason, counts, checks, notes: notesOn(verdict), log: null, details: verdict };
}

/** What the location judge gives for a finding on every edit, and for one on the longest. */
function blindCounts({ blanket }: Partial<ReviewKey>): Counts {
  return blanket ? { edits: blanket.points, foundByEvery: blanket.found, foundByLongest: blanket.guessed } : {};
}

function notesOn(verdict: ReviewVerdict): string[] {
  const counted = countedPoints(verdict);
  const trueOnes = verdict.points.filter((point) => !counted.includes(point));
  const noise = [...groupBy(verdict.noise ?? [], ({ sort }) => sort)].map(([sort, { length }]) => `${sort} ${length}`);
  return [
    ...(verdict.flaw === "unplaced" ? ["The review names no line, so it matches nothing."] : []),
    ...trueOnes.map(({ text }) => `True by the judge's check, and so no false alarm: ${firstLine(text)}`),
    ...(noise.length > 0 ? [`Noise, which counts neither way: ${noise.join(", ")}.`] : []),
  ];
}
