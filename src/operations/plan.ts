import { openLedger } from "../context/budget.ts";
import type { Context } from "../context/context.ts";
import { attemptNumbers } from "../domain/attempt.ts";
import { named } from "../domain/named.ts";
import { runId } from "../domain/run.ts";
import { hashOfTask, type Task } from "../domain/task.ts";
import { sumCalls, sumCosts } from "../domain/usage.ts";
import type { Kind } from "../kinds/kind.ts";
import { isStored } from "../pipeline/run/agent-entrant.ts";
import { controlsFor, storedJudgeCheck } from "../pipeline/run/check-judge.ts";
import type { Entrant } from "../pipeline/run/entrants.ts";
import type { FreshAttempts } from "../pipeline/run/fresh-attempts.ts";
import { smallestDetectable, USUAL_DISCORDANCE } from "../report/statistics/detectable.ts";
import { type CostEstimate, costEstimator, costOfCalls } from "../submissions/agents/estimate-cost.ts";
import { noteReplacedRuns } from "./enter.ts";
import { freshAttemptsOf, isStarted, prepareRounds, type RunOptions } from "./run.ts";

/** What a run would do and cost. */
export interface Plan {
  dryRun: true;
  /** Those that agents would be started for. */
  attempts: number;
  /** In US dollars. Null where that of any agent with a model is unknown. */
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
}

/** A guess at what a model judge would take, at most. */
export interface JudgePlan {
  name: string;
  attempts: number;
  calls: number;
  cost: number | null;
}

/** Null unless a model judges. */
export async function planJudge(
  context: Context,
  kind: Kind,
  tasks: Task[],
  entrants: Pick<Entrant, "run" | "passesOver">[],
  attempts: number,
  fresh: FreshAttempts | undefined,
): Promise<JudgePlan | null> {
  const judge = entrants[0]?.run.judge;
  if (!judge?.model) return null;
  const calls = entrants.flatMap(({ run, passesOver }) => {
    const stored = fresh?.madeBefore(run) ?? context.store.attempts(runId(run));
    const graded = stored.filter(({ grades }) => grades.length > 0);
    const done = new Set(graded.map(({ taskHash, number }) => `${taskHash} ${number}`));
    const numbers = attemptNumbers(run.spec.scaffold === "none" ? 0 : attempts);
    return tasks.flatMap((task) =>
      numbers.flatMap((number) =>
        done.has(`${hashOfTask(task)} ${number}`) || passesOver?.(task, number)
          ? []
          : (kind.callsToJudge?.(kind.schemas.key.parse(task.key), judge) ?? []),
      ),
    );
  });
  const isTried = calls.length === 0 || storedJudgeCheck(context.store, entrants[0]?.run.benchmark ?? "", judge);
  const trial = controlsFor(kind, tasks, isTried ? 0 : context.settings.audit.judgeTasks).flatMap(
    ({ task }) => kind.callsToJudge?.(kind.schemas.key.parse(task.key), judge) ?? [],
  );
  const all = [...calls, ...trial];
  return {
    name: judge.name,
    attempts: calls.length,
    calls: sumCalls(all),
    cost: await costOfCalls(context, judge.model, all),
  };
}

/** Several judges as one. */
export function jointPlan(plans: (JudgePlan | null)[]): JudgePlan | null {
  const own = plans.flatMap((one) => one ?? []).reverse();
  if (own.length === 0) return null;
  const attempts = Math.max(...own.map((one) => one.attempts));
  return { name: own.map(({ name }) => name).join(" and "), attempts, calls: sumCalls(own), cost: sumCosts(own) };
}

/** Calls no model, and stores nothing. `regrade` is as for `run`. */
export async function plan(context: Context, names: string[], options: RunOptions, regrade = false): Promise<Plan> {
  const ledger = openLedger(options.budget);
  const rounds = await prepareRounds(context, names, options);
  const { chosen, admitted } = rounds.at(-1) as (typeof rounds)[number];
  const estimators = await Promise.all(
    chosen.map(({ benchmark, tasks }) => costEstimator(context, benchmark.kind, tasks)),
  );
  const numbers = attemptNumbers(options.attempts ?? 1);
  const kindOf = ({ kind }: { kind: string }) => named(context.parts.kinds, kind, "kind");
  const fresh = freshAttemptsOf(context, rounds, options, regrade);
  const judges = await Promise.all(
    chosen.map(async ({ benchmark, tasks }) => {
      const plans = rounds.map((round) => {
        const entrants = round.admitted.runsOn(benchmark).map((run) => ({ run }));
        return planJudge(context, kindOf(benchmark), tasks, entrants, numbers.length, fresh);
      });
      return jointPlan(await Promise.all(plans));
    }),
  );
  const costs: { cost: number | null }[] = judges.flatMap((judge) => judge ?? []);

  const benchmarks = chosen.map(({ benchmark, tasks }, index): BenchmarkPlan => {
    const parts = { kind: kindOf(benchmark), scaffolds: context.parts.scaffolds, fresh };
    const judge = judges[index] ?? null;
    const judgingEach = (judge?.cost ?? 0) / Math.max(1, judge?.attempts ?? 0);
    const estimate = estimators[index] as (typeof estimators)[number];
    const runs = admitted.runsOn(benchmark).filter((run) => isStarted(context, run));
    noteReplacedRuns(context, benchmark, runs);
    const agents = runs.map((run) => ({ run, attempts: 0, ...estimate(run.spec) }));
    const isKnown = agents.every(({ run, costPerAttempt }) => !run.spec.model || costPerAttempt !== null);

    // In the order in which the run would go.
    const bought = { tasks: 0, attempts: 0 };
    for (const number of numbers) {
      for (const task of tasks) {
        const toDo = agents.filter(({ run }) => !isStored(context.store, run, parts, task, number));
        for (const agent of toDo) agent.attempts++;
        ledger.charge(toDo.reduce((sum, { costPerAttempt }) => sum + (costPerAttempt ?? 0) + judgingEach, 0));
        if (toDo.length > 0 && ledger.left < 0) continue;
        bought.attempts += toDo.length;
        if (number === 1) bought.tasks++;
      }
    }
    const planned = agents.map(({ run, attempts, costPerAttempt, basis }) => {
      const cost = attempts === 0 ? 0 : costPerAttempt === null ? null : costPerAttempt * attempts;
      if (run.spec.model) costs.push({ cost });
      return {
        agent: run.agent,
        attempts,
        stored: tasks.length * numbers.length - attempts,
        costPerAttempt,
        cost,
        basis,
      };
    });
    return {
      name: benchmark.name,
      kind: benchmark.kind,
      tasks: tasks.length,
      runs: planned,
      judge,
      withinBudget: isKnown || !ledger.isLimited ? bought : null,
      detectable: { tasks: bought.tasks, difference: smallestDetectable(bought.tasks), discordance: USUAL_DISCORDANCE },
    };
  });
  const obstacles = rounds.flatMap((round) => round.admitted.obstacles);
  return {
    dryRun: true,
    attempts: benchmarks.flatMap(({ runs }) => runs).reduce((sum, { attempts }) => sum + attempts, 0),
    cost: sumCosts(costs),
    budget: options.budget ?? null,
    benchmarks,
    obstacles: [...new Map(obstacles.map(({ code, message, next }) => [message, { code, message, next }])).values()],
  };
}
