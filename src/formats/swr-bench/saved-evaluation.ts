import { hashData } from "../../common/hash.ts";
import { count } from "../../common/words.ts";
import { UserError } from "../../domain/errors.ts";
import type { Task } from "../../domain/task.ts";
import { gradeOf } from "../../kinds/review/judging/verdict.ts";
import { ReviewKey } from "../../kinds/review/key.ts";
import type { GradedFormat, GradedRequest, GradedRun } from "../graded.ts";
import { nameOfFile } from "../predictions.ts";
import { type Detail, readEvaluation, verdictIn } from "./evaluation.ts";

const GRADER = "model";

interface EvaluationRecord {
  detail: Detail;
  paper: boolean;
}

/** The verdicts that SWR-Bench's own judge gave. */
export const savedEvaluation: GradedFormat = {
  name: "evaluation",
  findRuns,
  async readSubmission(record) {
    const { detail } = record as EvaluationRecord;
    return { review: detail.review ?? "" };
  },
  async readGrade(record, task) {
    const { detail, paper } = record as EvaluationRecord;
    return gradeOf(GRADER, ReviewKey.parse(task.key), verdictIn(detail), paper);
  },
};

/** A task without a verdict is left out, since the file does not say why it has none. */
async function findRuns(file: string, request: GradedRequest): Promise<GradedRun[]> {
  const { benchmark, tasks, paper } = request;
  if (benchmark.kind !== "review")
    throw new UserError("wrong-kind", "An evaluation file is for review tasks.", "Name a review benchmark.");
  const evaluation = await readEvaluation(file);
  const details = new Map(evaluation.details.map((detail) => [detail.instance_id, detail]));
  request.checkIds([...details.keys()]);
  for (const task of tasks) requireSameFindings(task, details.get(task.id), file);

  const missing = tasks.filter(({ id }) => !details.has(id)).length;
  if (missing > 0)
    request.note(`${file} has no verdict on ${count(missing, "task")}, which are left out of its score.`);
  const model = evaluation.judge ?? /evaluation__(.+)\.json$/.exec(file)?.[1] ?? "unknown";
  const judge = { name: `${model} (from a file${paper ? ", paper" : ""})`, grader: GRADER, options: { paper } };
  const records = new Map<string, EvaluationRecord>();
  for (const [id, detail] of details) records.set(id, { detail, paper });
  return [{ run: { agent: request.name ?? nameOfFile(file), judge }, content: hashData([...details]), records }];
}

function requireSameFindings(task: Task, detail: Detail | undefined, file: string): void {
  if (!detail || (detail.gt_points?.length ?? 0) === ReviewKey.parse(task.key).findings.length) return;
  throw new UserError(
    "bad-evaluation",
    `${file} has other known problems for ${task.id} than the benchmark has.`,
    "Import the dataset that it was judged on.",
  );
}
