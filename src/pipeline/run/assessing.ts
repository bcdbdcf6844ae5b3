import { hashData } from "../../common/hash.ts";
import type { Assessment } from "../../domain/assessment.ts";
import type { Grade } from "../../domain/grade.ts";
import { named } from "../../domain/named.ts";
import type { Judge } from "../../domain/run.ts";
import type { Task } from "../../domain/task.ts";
import type { Assessor, Author } from "../../kinds/assessing.ts";
import type { GradingKind } from "../../kinds/grading.ts";
import type { FreshScope } from "../../store/fresh-round.ts";
import type { JobOptions, JobOutcome } from "../dispatcher.ts";
import { assessJob } from "../jobs/assess-job.ts";
import { type Pipeline, testConditions } from "../pipeline.ts";

export interface AssessedSubmission {
  task: Task;
  submission: unknown;
  author: Author;
  follow: JobOptions<Assessment>["follow"];
}

interface AssessingContext {
  pipeline: Pipeline;
  kind: GradingKind;
  judge: Judge | undefined;
  /** The task as it can run on this machine. */
  prepared(): Promise<Task>;
  fresh?: FreshScope | undefined;
}

/** The grade with the counts, checks and notes of each of the kind's assessors. */
export async function assessGrade(
  graded: JobOutcome<Grade>,
  subject: AssessedSubmission,
  context: AssessingContext,
): Promise<JobOutcome<Grade>> {
  const { pipeline, kind, judge } = context;
  let { result: grade, cached } = graded;
  for (const assessor of kind.assessors ?? []) {
    if (assessor.chooseJudge && assessor.name !== judge?.grader) continue;
    const options = assessor.optionsIn?.(pipeline.allSettings) ?? null;
    const known = assessor.shortcut(graded.result, subject.author);
    const outcome = known ? { result: known, cached: true } : await runAssessor(assessor, options, subject, context);
    const { counts, checks, notes, usage = [] } = outcome.result;
    const rules = hashData([assessor.version, options]).slice(0, 12);
    grade = {
      ...grade,
      counts: { ...grade.counts, ...counts },
      notes: [...new Set([...grade.notes, ...notes])],
      assessments: [...(grade.assessments ?? []), { name: assessor.name, rules, checks }],
      ...(usage.length > 0 && { usage: [...(grade.usage ?? []), ...usage] }),
    };
    cached &&= outcome.cached;
  }
  return { result: grade, cached };
}

async function runAssessor(
  { name, version, chooseJudge }: Assessor,
  options: unknown,
  subject: AssessedSubmission,
  context: AssessingContext,
): Promise<JobOutcome<Assessment>> {
  const { pipeline, judge, fresh } = context;
  if (chooseJudge && judge) return askAssessingJudge(subject, judge, context);
  const { submission, author } = subject;
  const input = { task: await context.prepared(), submission, assessor: name, version, options, author };
  return pipeline.dispatcher.run(assessJob, { ...input, ...testConditions(pipeline) }, { fresh });
}

/** A judge runs no command, so neither the sandbox nor the limits are a reason to pay for its verdict again. */
const ANY_CONDITIONS = { isolation: "process", mounts: "", limits: { seconds: 0, memoryMb: 0, outputMb: 0 } } as const;

export function askAssessingJudge(
  { task, submission, author, follow }: Omit<AssessedSubmission, "author"> & { author?: Author },
  judge: Judge,
  { pipeline, kind, fresh }: Pick<AssessingContext, "pipeline" | "kind" | "fresh">,
): Promise<JobOutcome<Assessment>> {
  const { name, version } = named(kind.assessors ?? [], judge.grader, "assessor");
  const input = { task, submission, assessor: name, version, options: null, judge, ...ANY_CONDITIONS };
  const ofGold = author?.isGold ? { author } : {};
  return pipeline.dispatcher.run(
    assessJob,
    { ...input, ...ofGold },
    { unkeyed: testConditions(pipeline), follow, fresh },
  );
}
