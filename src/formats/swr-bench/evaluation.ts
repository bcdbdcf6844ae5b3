import { z } from "zod";
import { textAt, valueAt } from "../../common/json.ts";
import { UserError } from "../../domain/errors.ts";
import { ReviewVerdict } from "../../kinds/review/judging/verdict.ts";
import { ReviewKey } from "../../kinds/review/key.ts";
import { typeCode } from "../../kinds/review/types.ts";
import { readTextFile } from "../../system/read-text-file.ts";
import type { TaskAttempt } from "../exporter.ts";
import { checkRow } from "../json-rows.ts";
import { readJson } from "../read-json.ts";
import { type Analysis, analysisOf } from "./analysis.ts";
import { FAILED, reviewIn } from "./generation.ts";

const YesNo = z.enum(["YES", "NO"]);

const Detail = z
  .object({
    instance_id: z.string().trim().min(1),
    change_introduced: z.boolean(),
    identified_as_good: YesNo,
    pred_points: z.array(
      z.object({
        id: z.string(),
        description: z.string(),
        change_category: z.string(),
        severity_score: z.number().nullable(),
      }),
    ),
    gt_points: z
      .array(
        z.object({
          id: z.string(),
          description: z.string(),
          change_category: z.string(),
          hit: YesNo,
          hit_by: z.string(),
        }),
      )
      .optional(),
    hit: z.number().optional(),
    total: z.number().optional(),
    review: z.string().nullish(),
  })
  .refine(
    (one) => one.change_introduced === Boolean(one.gt_points?.length),
    "gt_points must be there exactly when change_introduced is true",
  );
export type Detail = z.infer<typeof Detail>;

/** SWR-Bench's evaluation file. */
export interface Evaluation {
  analysis_results: Analysis;
  details: Detail[];
  /** Only files that repotrial wrote name their judge. */
  judge?: string | undefined;
}

const COMPLAINT = {
  code: "bad-evaluation",
  next: "It must be one JSON object with the list `details`, as SWR-Bench's judge writes it.",
};

/** Reads an evaluation file, and computes its aggregates anew from its details. */
export async function readEvaluation(file: string): Promise<Evaluation> {
  const json = readJson(await readTextFile(file, 400), file, COMPLAINT).value;
  const rows = valueAt(json, "details");
  if (!Array.isArray(rows)) throw new UserError(COMPLAINT.code, `${file} is not an evaluation file.`, COMPLAINT.next);
  const details = rows.map((value, index) =>
    checkRow(Detail, { place: `entry ${index + 1} of details`, value }, file, COMPLAINT),
  );
  return {
    analysis_results: analysisOf(details.map(verdictIn), 0),
    details,
    judge: textAt(json, "judge") || undefined,
  };
}

export function verdictIn({ identified_as_good, pred_points, gt_points = [], review }: Detail): ReviewVerdict {
  const numberOf = ({ id }: { id: string }) => Number(/\d+$/.exec(id)?.[0] ?? 0);
  return {
    approves: identified_as_good === "YES",
    ...(review === FAILED && pred_points.length === 0 && { flaw: "missing" }),
    points: pred_points.map((point) => ({
      id: point.id,
      text: point.description,
      type: typeCode(point.change_category),
      severity: point.severity_score,
    })),
    findings: gt_points
      .toSorted((a, b) => numberOf(a) - numberOf(b))
      .map((one) => ({ type: typeCode(one.change_category), hitBy: one.hit === "YES" ? one.hit_by : null })),
  };
}

/** One attempt at each task, as an evaluation file. Its aggregates follow the official arithmetic, whatever the protocol was. */
export function evaluationOf(attempts: TaskAttempt[], judge: string | undefined): Evaluation {
  const details = attempts.flatMap((attempt) => detailOf(attempt) ?? []);
  return { analysis_results: analysisOf(details.map(verdictIn), attempts.length - details.length), details, judge };
}

/** Undefined for an attempt that was not graded. */
function detailOf({ task, attempt }: TaskAttempt): Detail | undefined {
  const [grade] = attempt.grades;
  if (!grade) return undefined;
  const { approves, points, findings } = ReviewVerdict.parse(grade.details);
  const known = ReviewKey.parse(task.key).findings;
  const gt_points = findings.map(({ type, hitBy }, index) => ({
    id: `GT-POINT-${index + 1}`,
    description: known[index]?.summary ?? "",
    change_category: type ?? "",
    hit: hitBy === null ? ("NO" as const) : ("YES" as const),
    hit_by: hitBy ?? "N/A",
  }));
  const hits = gt_points.filter(({ hit }) => hit === "YES");
  return {
    instance_id: task.id,
    change_introduced: findings.length > 0,
    identified_as_good: approves ? "YES" : "NO",
    pred_points: points.map(({ id, text, type, severity }) => ({
      id,
      description: text,
      change_category: type ?? "",
      severity_score: severity,
    })),
    ...(findings.length > 0 && { gt_points, hit: hits.length, total: findings.length }),
    review: reviewIn(attempt),
  };
}
