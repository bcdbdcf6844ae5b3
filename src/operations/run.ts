import { openLedger } from "../context/budget.ts";
import type { Context } from "../context/context.ts";
import { runResources } from "../context/run-resources.ts";
import { UserError } from "../domain/errors.ts";
import { checkOutputFile, writeRun } from "../exchange/exporting/run-outputs.ts";
import { executeRun } from "../pipeline/run/execute.ts";
import { batchesByBenchmark, planRun } from "../pipeline/run/plan.ts";
import { type Plan, summarizePlan } from "../reporting/dry-run.ts";
import type { VerdictOptions } from "../reporting/options.ts";
import { checkQuestion } from "../reporting/question.ts";
import { type RunResult, resultOf, runsOf } from "../reporting/run-result.ts";
import { stoppingRule, untilDecided } from "../reporting/until-decided.ts";
import { refuseObstacles } from "../submissions/agents/admit-agents.ts";
import { type AgentRunOptions, requestAgentRuns, withCostEstimates } from "../submissions/agents/request-agent-runs.ts";
import type { CheckedRequest } from "../submissions/checked-request.ts";
import { noteReplacedRuns } from "../submissions/note-replaced-runs.ts";

export interface RunOptions extends AgentRunOptions, VerdictOptions {
  /** Stop as soon as the comparison is settled, and drop the agents that are surely behind. */
  untilDecided?: boolean | undefined;
  /** Run and grade the agents again, in place of their stored attempts. It goes on with an unfinished `fresh` call. */
  fresh?: boolean | undefined;
  jobs?: number | undefined;
  /** Also write the one agent's submissions there, in the format that belongs to the benchmark's kind. */
  outputFile?: string | undefined;
}

export async function run(context: Context, names: string[], options: RunOptions): Promise<RunResult> {
  const ledger = openLedger(options.budget);
  let request = await readRequest(context, names, options);
  refuseObstacles(request);
  if (ledger.isLimited) request = await withCostEstimates(context, request);

  const runPlan = planRun(request, context.store, context.parts);
  noteReplacedRuns(context, runPlan);
  const results = await executeRun(runPlan, {
    ...runResources(context, request.sandboxConfig, ledger, options.jobs),
    stoppingRuleFor: (batch) => stoppingRule(context, batch, options),
  });

  const last = results.at(-1);
  if (last && options.outputFile) {
    await writeRun(context, last.benchmark, runsOf(context, last)[0], "work", options.outputFile);
  }
  return resultOf(context, results, ledger, options);
}

/** The dry run. It calls no model, and stores no attempt. */
export async function plan(context: Context, names: string[], options: RunOptions): Promise<Plan> {
  const request = await withCostEstimates(context, await readRequest(context, names, options));
  const runPlan = planRun(request, context.store, context.parts);
  noteReplacedRuns(context, runPlan);
  return summarizePlan(context, runPlan, options, request.obstacles);
}

/** Also checks the options that are used only after the run, so that a mistake in them costs nothing. */
async function readRequest(context: Context, names: string[], options: RunOptions): Promise<CheckedRequest> {
  const request = await requestAgentRuns(context, names, options, options.fresh ? "attempts" : undefined);
  const batches = batchesByBenchmark(request.batches).map(([first]) => first);
  const runs = batches.flatMap((batch) => batch.runs.map((requested) => requested.run));
  if (options.outputFile)
    checkOutputFile(context, { kind: batches[0]?.benchmark.kind, what: "work" }, runs, options.outputFile);
  const agents = runs.map(({ agent }) => agent);
  const benchmarks = batches.map(({ benchmark }) => benchmark);
  checkQuestion(context, benchmarks, options, agents);
  if (!options.untilDecided) return request;
  if (options.fresh) {
    const message = "--fresh replaces a run only when all its attempts are made, so it cannot stop early.";
    throw new UserError(
      "wrong-usage",
      message,
      "Remove the old run with `repotrial runs remove`, and leave out --fresh.",
    );
  }
  return { ...request, batches: request.batches.map((batch) => untilDecided(context, batch, options)) };
}
