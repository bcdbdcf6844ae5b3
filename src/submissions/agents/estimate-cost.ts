import { type StoredRun, storedRuns, withoutJudges } from "../../benchmarks/stored-runs.ts";
import { hashData } from "../../common/hash.ts";
import { count } from "../../common/words.ts";
import type { Context } from "../../context/context.ts";
import { scaleTokens } from "../../context/cost-of-calls.ts";
import { likelyModel } from "../../context/models.ts";
import { modelName } from "../../domain/model.ts";
import { named } from "../../domain/named.ts";
import { repriced } from "../../domain/price.ts";
import type { AgentSpec } from "../../domain/run.ts";
import type { Task } from "../../domain/task.ts";
import { sumCalls, sumCharges, sumCosts, sumTokens, type Usage } from "../../domain/usage.ts";
import { BUDGET_SPENT } from "../../models/meter.ts";
import { Prices } from "../../models/prices.ts";
import type { CostEstimate } from "../../pipeline/run/request.ts";

/** What an agent that reads a repository is assumed to use, until something has been measured. */
const TYPICAL = { calls: 30, input: 1_000_000, cacheRead: 900_000, cacheWrite: 0, output: 15_000, reasoning: 0 };

/** Returns a function that estimates what one attempt of an agent at these tasks costs. */
export async function costEstimator(
  context: Context,
  kind: string,
  tasks: Pick<Task, "brief">[],
): Promise<(spec: AgentSpec) => CostEstimate> {
  const prices = await Prices.load(context.settings.prices);
  const benchmarks = context.benchmarkNames().map((name) => context.benchmark(name));
  const earlier = benchmarks.flatMap((benchmark) =>
    benchmark.kind === kind ? withoutJudges(storedRuns(context, benchmark)) : [],
  );
  return (spec) => {
    const estimate = estimateWithDrafts(context, prices, spec, tasks, earlier);
    const attempts = earlier.filter(({ run }) => hashData(run.spec) === hashData(spec)).flatMap((run) => run.attempts);
    if (attempts.some(({ work }) => work)) return estimate;
    const cutOff = attempts.filter(({ error }) => error?.code === BUDGET_SPENT);
    const mostSpent = Math.max(0, ...cutOff.map(({ error }) => error?.spent ?? 0));
    if (mostSpent <= (estimate.costPerAttempt ?? 0)) return estimate;
    return { costPerAttempt: mostSpent, basis: "at least: an attempt had cost this much when a budget cut it off" };
  };
}

/** An agent's own attempts have the cost of their drafts in them. Until it has any, each draft is estimated too. */
function estimateWithDrafts(
  context: Context,
  prices: Prices,
  spec: AgentSpec,
  tasks: Pick<Task, "brief">[],
  earlier: StoredRun[],
): CostEstimate {
  const { count: drafts = 0, from = [] } = spec.drafts ?? {};
  const own = earlier.filter(
    ({ run, attempts }) => hashData(run.spec) === hashData(spec) && attempts.some(({ work }) => work),
  );
  if (drafts === 0) return estimateCost(context, prices, spec, tasks, earlier);
  if (own.length > 0) return estimateCost(context, prices, spec, tasks, own);
  const merging = estimateCost(context, prices, spec, tasks, []);
  const parts = Array.from({ length: drafts }, (_, index) =>
    estimateCost(context, prices, from[index % from.length] as AgentSpec, tasks, earlier),
  );
  return {
    costPerAttempt: sumCosts([merging, ...parts].map(({ costPerAttempt }) => ({ cost: costPerAttempt }))),
    basis: `${merging.basis}; and ${count(drafts, "draft")}, of which the stored ones are free`,
  };
}

/** Uses the agent's own attempts, else the tokens that its scaffold took with another model, else a guess. */
function estimateCost(
  context: Context,
  prices: Prices,
  spec: AgentSpec,
  tasks: Pick<Task, "brief">[],
  earlier: StoredRun[],
): CostEstimate {
  if (!spec.model) return { costPerAttempt: null, basis: "it has no model that is metered" };
  const measured = (isLike: (other: AgentSpec) => boolean): Usage[][] =>
    earlier
      .filter(
        ({ run }) =>
          run.spec.scaffold === spec.scaffold && run.spec.options.line === spec.options.line && isLike(run.spec),
      )
      .flatMap(({ attempts }) => attempts.flatMap(({ work }) => (work?.usage.length ? [work.usage] : [])));

  const name = modelName(spec.model);
  const same = measured((other) => hashData(other) === hashData(spec));
  const own = same.length > 0 ? same : measured(({ model }) => model !== undefined && modelName(model) === name);
  const paid = own.flat().map((usage) => repriced(usage, context.settings.prices));
  if (own.length > 0 && paid.every(({ cost, standIn }) => cost !== null || standIn !== undefined)) {
    const caveat = sumCosts(paid) === null ? ", at a stand-in price" : "";
    return {
      costPerAttempt: sumCharges(paid) / own.length,
      basis: `the mean of ${count(own.length, "earlier attempt")}${caveat}`,
    };
  }

  const scaffold = named(context.parts.scaffolds, spec.scaffold, "agent");
  const others = measured(() => true);
  const assumed = tasks.map(({ brief }) => scaffold.typicalTokens?.(brief) ?? TYPICAL);
  const sample = others.length > 0 ? others.flat() : assumed;
  const attempts = others.length || assumed.length;
  const tokens = sumTokens(sample);
  const calls = sumCalls(sample) || 1;
  const model = likelyModel(context, spec.model);
  // One average call is priced, since some prices rise with the length of one request.
  const { cost, standIn = null } = prices.charge(model, scaleTokens(tokens, 1 / calls));
  const perCall = cost ?? standIn;
  if (perCall === null) return { costPerAttempt: null, basis: `the price of ${modelName(model)} is unknown` };

  const { steps = Number.POSITIVE_INFINITY, dollars = Number.POSITIVE_INFINITY } = spec.allowance ?? {};
  const callsEach = Math.min(calls / attempts, steps);
  const { input, cacheRead, output } = scaleTokens(tokens, callsEach / calls);
  const rounded = (number: number) => Math.round(number).toLocaleString("en-US");
  const rates = cost === null ? `twice the prices of ${prices.sibling(model)}` : `the prices of ${modelName(model)}`;
  const source = others.length > 0 ? `as in ${count(others.length, "earlier attempt")} of ${spec.scaffold}` : "a guess";
  return {
    costPerAttempt: Math.min(perCall * callsEach, dollars),
    basis: `${source}: ${rounded(input)} tokens in (${rounded(cacheRead)} cached) and ${rounded(output)} out, at ${rates}`,
  };
}
