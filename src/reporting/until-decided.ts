import { findBaseline, isCalled, triedOn } from "../benchmarks/choose-runs.ts";
import { allStoredRuns, type StoredRun, storedRuns } from "../benchmarks/stored-runs.ts";
import { groupBy } from "../common/grouping.ts";
import type { Context } from "../context/context.ts";
import { UserError } from "../domain/errors.ts";
import { mean } from "../domain/metric.ts";
import { named } from "../domain/named.ts";
import { isControl, type Run, runId } from "../domain/run.ts";
import { setupId } from "../domain/run-record.ts";
import { hashOfTask, type Task } from "../domain/task.ts";
import type { StoppingRule } from "../pipeline/run/early-stop.ts";
import type { Batch } from "../pipeline/run/plan.ts";
import type { RequestedBatch } from "../pipeline/run/request.ts";
import { decidingMetric } from "../report/deciding-metric.ts";
import { type EarlierScores, informativeOrder } from "../report/informative-order.ts";
import { scoreRuns } from "../report/score-runs.ts";
import { undecidedRuns } from "../report/undecided-runs.ts";
import { evidenceOf } from "./evidence.ts";
import type { VerdictOptions } from "./options.ts";
import { comparisonTerms } from "./question.ts";

const isAgent = ({ spec }: Run) => !isControl(spec.scaffold);

/** Makes a batch one that may stop early, and puts its tasks in the order that is likely to decide soonest. */
export function untilDecided(context: Context, batch: RequestedBatch, options: VerdictOptions): RequestedBatch {
  const agents = batch.runs.map(({ run }) => run).filter(isAgent);
  const baselines = storedBaselines(context, batch, agents, options.baseline);
  checkMargin(context, batch, options);
  if (options.margin !== undefined) refusePicked(baselines, batch.tasks);
  const tasks =
    baselines.length > 0 ? batch.tasks.filter((task) => triedOn([task], baselines).length > 0) : batch.tasks;

  // A run's own results must not choose the tasks that it is compared on. A margin needs tasks that stand for all.
  const compared = new Set([...agents, ...baselines.map(({ run }) => run)].map(setupId));
  const others = storedRuns(context, batch.benchmark).filter(({ run }) => isAgent(run) && !compared.has(setupId(run)));
  const earlier = new Map(
    options.margin === undefined ? triedOn(tasks, others).map((own) => [setupId(own.run), own]) : [],
  );
  const order = informativeOrder(
    tasks,
    [...earlier.values()].map((own) => scoresOf(own, tasks)),
  );
  const orderedBy = order.isInformed ? [...earlier.keys()] : [];
  return { ...batch, tasks: order.tasks, untilDecided: { orderedBy, chosenTasks: batch.tasks } };
}

/** The baselines that are not run by this command. Throws unless each agent has something to be compared with. */
function storedBaselines(
  context: Context,
  batch: RequestedBatch,
  agents: Run[],
  baseline: string | undefined,
): StoredRun[] {
  const history = triedOn(batch.tasks, allStoredRuns(context, batch.benchmark));
  const isBaseline = (run: Run) =>
    run.agent === baseline || history.some((own) => own.id === runId(run) && isCalled(baseline ?? "", own));
  if (baseline === undefined || agents.some(isBaseline)) {
    if (agents.length > 1) return [];
    throw new UserError("wrong-usage", "--until-decided needs a comparison.", "Name two agents, or a --baseline.");
  }
  return agents.map((run) => {
    const found = findBaseline(run, history, baseline);
    if (found?.run.isolation === run.isolation) return found;
    const message = `"${run.agent}" has no baseline on "${batch.benchmark.name}" with the same tasks, judge and isolation level.`;
    throw new UserError("unknown-run", message, "Run the baseline too, with another --agent.");
  });
}

function checkMargin(context: Context, { benchmark, tasks, runs }: RequestedBatch, options: VerdictOptions): void {
  const { metrics } = named(context.parts.kinds, benchmark.kind, "kind");
  const metric = decidingMetric(metrics, tasks, runs[0]?.run.judge, options.metric);
  if (options.margin === undefined || !metric.isClustered) return;
  const message = `A margin in ${metric.name} can be tested only on a finished run.`;
  throw new UserError("wrong-usage", message, "Leave out --until-decided, or choose another --metric.");
}

/** A margin could never be settled on the tasks of a baseline that stopped among the telling ones. */
function refusePicked(baselines: StoredRun[], tasks: Task[]): void {
  const picked = baselines.find(
    ({ record, openTasks }) => record.design?.orderedBy.length && tasks.some((task) => openTasks.has(hashOfTask(task))),
  );
  if (!picked) return;
  const message = `The baseline "${picked.run.agent}" stopped among tasks that were picked to tell agents apart, so --margin cannot be tested against it.`;
  throw new UserError("wrong-usage", message, "Finish it first: run it without --until-decided.");
}

function scoresOf({ attempts }: StoredRun, tasks: Task[]): EarlierScores {
  const byTask = groupBy(attempts, ({ taskHash }) => taskHash);
  const scores: EarlierScores = new Map();
  for (const task of tasks) {
    const score = mean((byTask.get(hashOfTask(task)) ?? []).flatMap(({ grades }) => grades[0]?.score ?? []));
    if (score !== null) scores.set(task, score);
  }
  return scores;
}

/** The controls go on for as long as any agent does. */
export function stoppingRule(context: Context, batch: Batch, options: VerdictOptions): StoppingRule {
  const runs = new Map(batch.runs.flatMap(({ run }) => (isAgent(run) ? [[runId(run), run] as const] : [])));
  let others: StoredRun[] = [];
  return (running) => {
    const all = allStoredRuns(context, batch.benchmark, others);
    others = all.filter(({ id }) => !runs.has(id));
    const stored = all.flatMap((own) => {
      const run = runs.get(own.id);
      const attempts = own.attempts.filter(({ number }) => number <= batch.attemptsPerTask);
      return run && !own.record.isHidden ? { ...own, run, attempts } : [];
    });
    const evidence = evidenceOf(context, batch, stored, options.baseline, all);
    const { metrics } = evidence.kind;
    const { scoredRuns } = scoreRuns(batch.tasks, metrics, evidence.runs, context.settings.prices);
    const metric = decidingMetric(metrics, batch.tasks, batch.judge, options.metric);
    const open = undecidedRuns(running.filter(isAgent), scoredRuns, { ...comparisonTerms(options), metric });
    return running.filter((run) => (isAgent(run) ? open.includes(run) : open.length > 0));
  };
}
