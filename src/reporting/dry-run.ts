import { openLedger } from "../context/budget.ts";
import type { Context } from "../context/context.ts";
import { costOfCalls } from "../context/cost-of-calls.ts";
import type { UserError } from "../domain/errors.ts";
import { sum } from "../domain/metric.ts";
import { named } from "../domain/named.ts";
import type { Task } from "../domain/task.ts";
import { sumCalls, sumCosts } from "../domain/usage.ts";
import type { Ledger } from "../models/ledger.ts";
import { controlsFor } from "../pipeline/run/check-judge.ts";
import type { ListedRun } from "../pipeline/run/list-attempts.ts";
import { type AttemptGroup, type Batch, batchesByBenchmark, type RunPlan } from "../pipeline/run/plan.ts";
import type { CostEstimate } from "../pipeline/run/request.ts";
import { smallestDetectable, USUAL_DISCORDANCE } from "../report/statistics/detectable.ts";

import { tasksToDecide } from "../report/statistics/tasks-to-decide.ts";
import type { VerdictOptions } from "./options.ts";
import { comparisonTerms } from "./question.ts";

/** What a run would do and cost. */
export interface Plan {
  dryRun: true;
  /** The attempts that agents would be started for. */
  attempts: number;
  /** In US dollars. Null where the cost of any agent with a model is unknown. */
  cost: number | null;
  budget: number | null;
  benchmarks: BenchmarkPlan[];
  /** What would stop the run from starting. */
  obstacles: { code: string; message: string; next: string }[];
}

export interface BenchmarkPlan {
  name: string;
  kind: string;
  tasks: number;
  runs: (CostEstimate & { agent: string; attempts: number; stored: number; cost: number | null })[];
  judge: JudgePlan | null;
  /** The tasks that every agent would have tried at least once, and the new attempts in all. Null where a cost is unknown. */
  withinBudget: { tasks: number; attempts: number } | null;
  /** The smallest difference in score that so many tasks would show, if the agents differ on `discordance` of them. */
  detectable: { tasks: number; difference: number | null; discordance: number };
  /** Under `--until-decided`, the likely end for some true gaps between the agents. Otherwise null. */
  untilDecided: LikelyEnd[] | null;
  /** How many earlier runs put the tasks in order. The likely ends are for a random order, which takes longer. */
  orderedBy: number;
}

export interface LikelyEnd {
  /** From 0 to 1. */
  gap: number;
  /** Null if the run would use all the tasks and still not be decided. */
  tasks: number | null;
  cost: number | null;
}

/** An estimate of the most that a model judge would take. */
export interface JudgePlan {
  name: string;
  attempts: number;
  calls: number;
  cost: number | null;
}

const NO_ESTIMATE: CostEstimate = { costPerAttempt: null, basis: "it was not estimated" };

/** Counts and prices the work in a plan. */
export async function summarizePlan(
  context: Context,
  plan: RunPlan,
  { budget, ...options }: VerdictOptions & { budget?: number | undefined },
  obstacles: UserError[],
): Promise<Plan> {
  const ledger = openLedger(budget);
  const benchmarks: BenchmarkPlan[] = [];
  const costs: { cost: number | null }[] = [];
  for (const batches of batchesByBenchmark(plan.batches)) {
    // The batches of one benchmark differ only in their judge, and so share their agents' attempts.
    const [batch] = batches;
    const agents = batch.runs.filter(({ isAgent }) => isAgent);
    const metered = agents.filter(({ run }) => run.spec.model);
    const judge = await summarizeJudges(context, batches);
    if (judge) costs.push(judge);
    costs.push(...metered.map((agent) => summarizeAgent(agent, batch)));

    const affordable = spendOn(batch, judge, ledger);
    const areCostsKnown = metered.every(({ estimate = NO_ESTIMATE }) => estimate.costPerAttempt !== null);
    benchmarks.push({
      name: batch.benchmark.name,
      kind: batch.benchmark.kind,
      tasks: batch.tasks.length,
      runs: agents.map((agent) => summarizeAgent(agent, batch)),
      judge,
      withinBudget: areCostsKnown || !ledger.isLimited ? affordable : null,
      detectable: {
        tasks: affordable.tasks,
        difference: smallestDetectable(affordable.tasks),
        discordance: USUAL_DISCORDANCE,
      },
      untilDecided: batch.untilDecided ? likelyEnds(batch, judge, areCostsKnown && metered.length > 0, options) : null,
      orderedBy: batch.untilDecided?.orderedBy.length ?? 0,
    });
  }

  const obstaclesByMessage = new Map(obstacles.map(({ code, message, next }) => [message, { code, message, next }]));
  return {
    dryRun: true,
    attempts: sum(benchmarks.flatMap(({ runs }) => runs).map(({ attempts }) => attempts)),
    cost: sumCosts(costs),
    budget: budget ?? null,
    benchmarks,
    obstacles: [...obstaclesByMessage.values()],
  };
}

/** The model judges of one benchmark's batches, taken as one. Null unless a model judges. */
export async function summarizeJudges(context: Context, batches: Batch[]): Promise<JudgePlan | null> {
  const judges: JudgePlan[] = [];
  // The judge that the user named first has the last batch.
  for (const batch of batches.toReversed()) {
    const judge = await summarizeJudge(context, batch);
    if (judge) judges.push(judge);
  }
  if (judges.length === 0) return null;
  return {
    name: judges.map(({ name }) => name).join(" and "),
    attempts: Math.max(...judges.map(({ attempts }) => attempts)),
    calls: sumCalls(judges),
    cost: sumCosts(judges),
  };
}

async function summarizeJudge(context: Context, batch: Batch): Promise<JudgePlan | null> {
  const { judge } = batch;
  if (!judge?.model) return null;
  const kind = named(context.parts.kinds, batch.benchmark.kind, "kind");
  const callsFor = ({ task }: { task: Task }) =>
    kind.modelJudge?.callsFor(kind.schemas.key.parse(task.key), judge) ?? [];
  const toJudge = batch.groups.flatMap(({ attempts }) => attempts).filter(({ needsJudge }) => needsJudge);
  const forAttempts = toJudge.flatMap(callsFor);
  const forCheck = controlsFor(kind, batch.judgeCheckTasks).flatMap(callsFor);
  const all = [...forAttempts, ...forCheck];
  return {
    name: judge.name,
    attempts: forAttempts.length,
    calls: sumCalls(all),
    cost: await costOfCalls(context, judge.model, all),
  };
}

function summarizeAgent({ run, estimate = NO_ESTIMATE }: ListedRun, batch: Batch): BenchmarkPlan["runs"][number] {
  const planned = batch.groups.flatMap((group) => group.attempts).filter((attempt) => attempt.run === run);
  const attempts = planned.filter(({ needsAgent }) => needsAgent).length;
  const { costPerAttempt, basis } = estimate;
  const costOfAll = costPerAttempt === null ? null : costPerAttempt * attempts;
  const cost = attempts === 0 ? 0 : costOfAll;
  return { agent: run.agent, attempts, stored: planned.length - attempts, costPerAttempt, cost, basis };
}

/** Charges the batch's estimated costs in the order of execution, and counts what the budget would have bought. */
function spendOn(batch: Batch, judge: JudgePlan | null, ledger: Ledger): { tasks: number; attempts: number } {
  const costOf = groupCosts(batch, judge);
  const bought = { tasks: 0, attempts: 0 };
  for (const group of batch.groups) {
    const toStart = group.attempts.filter(({ needsAgent }) => needsAgent);
    ledger.charge(costOf(group));
    if (toStart.length > 0 && ledger.left < 0) continue;
    bought.attempts += toStart.length;
    if (group.number === 1) bought.tasks++;
  }
  return bought;
}

/** Returns a function that estimates what a group's new attempts cost, with their judging. */
function groupCosts(batch: Batch, judge: JudgePlan | null): (group: AttemptGroup) => number {
  const judgeCost = (judge?.cost ?? 0) / Math.max(1, judge?.attempts ?? 0);
  const agentCosts = new Map(batch.runs.map(({ run, estimate }) => [run, estimate?.costPerAttempt ?? 0]));
  return ({ attempts }) =>
    sum(attempts.map(({ run, needsAgent }) => (needsAgent ? (agentCosts.get(run) ?? 0) + judgeCost : 0)));
}

const GAPS = [0.2, 0.1, 0];

function likelyEnds(
  batch: Batch,
  judge: JudgePlan | null,
  areCostsKnown: boolean,
  options: VerdictOptions,
): LikelyEnd[] {
  const { margin, hasBaseline } = comparisonTerms(options);
  const agents = batch.runs.filter(({ isAgent }) => isAgent);
  const challengers = agents.filter(({ run }) => run.agent !== options.baseline).length;
  const comparisons = hasBaseline ? challengers : (agents.length * (agents.length - 1)) / 2;
  const costOf = groupCosts(batch, judge);
  return GAPS.map((gap) => {
    const tasks = tasksToDecide(batch.tasks.length, gap, Math.max(1, comparisons), margin);
    const groups = batch.groups.slice(0, (tasks ?? batch.tasks.length) * batch.attemptsPerTask);
    return { gap, tasks, cost: areCostsKnown ? sum(groups.map(costOf)) : null };
  });
}
