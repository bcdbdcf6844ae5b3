import { openLedger } from "../context/budget.ts";
import type { Context } from "../context/context.ts";
import { runResources } from "../context/run-resources.ts";
import { UserError } from "../domain/errors.ts";
import {
  checkOutputFile,
  checkRunLogs,
  type RunLogOptions,
  writeRun,
  writeRunLogs,
} from "../exchange/exporting/run-outputs.ts";
import { executeRun } from "../pipeline/run/execute.ts";
import { planRun } from "../pipeline/run/plan.ts";
import { type JudgePlan, summarizeJudges } from "../reporting/dry-run.ts";
import { type RunResult, resultOf, runsOf } from "../reporting/run-result.ts";
import { refuseObstacles } from "../submissions/agents/admit-agents.ts";
import type { CheckedRequest } from "../submissions/checked-request.ts";
import { gradedRecordReaders } from "../submissions/given/read-given.ts";
import { noteReplacedRuns } from "../submissions/note-replaced-runs.ts";
import { asksForGold, type GradingOptions, requestGrading } from "../submissions/request-grading.ts";

export interface GradeOptions extends GradingOptions, RunLogOptions {
  jobs?: number | undefined;
  /** Also write the one run's grades there, in the format that belongs to the benchmark's kind. */
  outputFile?: string | undefined;
}

export async function grade(context: Context, name: string, options: GradeOptions): Promise<RunResult> {
  const ledger = openLedger(options.budget);
  checkRunLogs(context, context.benchmark(name), options);
  const request = await readRequest(context, name, options);
  refuseObstacles(request);

  const runPlan = planRun(request, context.store, context.parts);
  noteReplacedRuns(context, runPlan);
  const resources = runResources(context, request.sandboxConfig, ledger, options.jobs);
  const results = await executeRun(runPlan, { ...resources, readers: gradedRecordReaders(context) });

  const last = results.at(-1);
  if (last) {
    const runs = runsOf(context, last);
    if (options.outputFile) await writeRun(context, last.benchmark, runs[0], "grades", options.outputFile);
    await writeRunLogs(context, last.benchmark, last.tasks, runs, options);
  }
  return resultOf(context, results, ledger, options);
}

/** The dry run: what the judge would be asked, and at what cost. It calls no model, and stores no attempt. */
export async function planGrade(
  context: Context,
  name: string,
  options: GradeOptions,
): Promise<{ dryRun: true; judge: JudgePlan | null }> {
  const request = await readRequest(context, name, options);
  const runPlan = planRun(request, context.store, context.parts);
  return { dryRun: true, judge: await summarizeJudges(context, runPlan.batches) };
}

/** Also checks the output file, so that a mistake in it costs nothing. */
async function readRequest(context: Context, name: string, options: GradeOptions): Promise<CheckedRequest> {
  const { outputFile } = options;
  if (outputFile && asksForGold(options)) {
    const next = "Use `repotrial export --agent gold` afterwards.";
    throw new UserError("wrong-usage", "--output-file is not for gold.", next);
  }
  const request = await requestGrading(context, name, options);
  const [batch] = request.batches;
  if (outputFile && batch) {
    const runs = batch.runs.map(({ run }) => run);
    const inputs = [options.predictions, options.evaluation];
    checkOutputFile(context, { kind: batch.benchmark.kind, what: "grades" }, runs, outputFile, inputs);
  }
  return request;
}
