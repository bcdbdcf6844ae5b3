import { hashData } from "../../core/hash.ts";
import { modelName } from "../../core/model.ts";
import { named } from "../../core/named.ts";
import { repriced } from "../../core/price.ts";
import { type AgentSpec, isControl } from "../../core/run.ts";
import type { Task } from "../../core/task.ts";
import { NO_TOKENS, sumCosts, sumTokens, type Tokens, type Usage } from "../../core/usage.ts";
import { count } from "../../core/words.ts";
import { Prices } from "../../models/prices.ts";
import type { Bench } from "../bench.ts";
import { likelyModel } from "../models.ts";
import { type StoredRun, storedRuns } from "../report.ts";

/** A guess at an agent that reads a repository, for want of anything measured. */
const TYPICAL = { calls: 30, input: 1_000_000, cacheRead: 900_000, cacheWrite: 0, output: 15_000, reasoning: 0 };

export interface CostEstimate {
  /** In US dollars. Null where it cannot be told. */
  costPerAttempt: number | null;
  /** What it rests on. */
  basis: string;
}

export async function costEstimator(
  bench: Bench,
  kind: string,
  tasks: Task[],
): Promise<(spec: AgentSpec) => CostEstimate> {
  const prices = await Prices.load(bench.settings.prices);
  const benchmarks = bench.benchmarkNames().map((name) => bench.benchmark(name));
  const earlier = benchmarks.flatMap((benchmark) => (benchmark.kind === kind ? storedRuns(bench, benchmark) : []));
  return (spec) => estimateCost(bench, prices, spec, tasks, earlier);
}

/** From the agent's own attempts, else from the tokens that its scaffold took with another model, else from a guess. */
function estimateCost(
  bench: Bench,
  prices: Prices,
  spec: AgentSpec,
  tasks: Task[],
  earlier: StoredRun[],
): CostEstimate {
  if (isControl(spec.scaffold)) return { costPerAttempt: 0, basis: "it calls no model" };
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
  const total = sumCosts(own.flat().map((usage) => repriced(usage, bench.settings.prices)));
  if (own.length > 0 && total !== null) {
    return { costPerAttempt: total / own.length, basis: `the mean of ${count(own.length, "earlier attempt")}` };
  }

  const scaffold = named(bench.parts.scaffolds, spec.scaffold, "agent");
  const others = measured(() => true);
  const assumed = tasks.map(({ brief }) => scaffold.typicalTokens?.(brief) ?? TYPICAL);
  const sample = others.length > 0 ? others.flat() : assumed;
  const attempts = others.length || assumed.length;
  const [tokens, calls] = [
    sumTokens(sample),
    Math.max(
      1,
      sample.reduce((sum, one) => sum + one.calls, 0),
    ),
  ];
  const likely = likelyModel(bench, spec.model);
  const isPriced = prices.cost(likely, NO_TOKENS) !== null;
  const model = isPriced ? likely : { ...likely, id: prices.sibling(likely) ?? likely.id };
  // Call by call, since some prices rise with the length of one request.
  const perCall = prices.cost(model, scaled(tokens, 1 / calls));
  if (perCall === null) return { costPerAttempt: null, basis: `the price of ${modelName(model)} is unknown` };

  const { steps = Number.POSITIVE_INFINITY, dollars = Number.POSITIVE_INFINITY } = spec.allowance ?? {};
  const callsEach = Math.min(calls / attempts, steps);
  const { input, cacheRead, output } = scaled(tokens, callsEach / calls);
  const [read, cached, written] = [input, cacheRead, output].map((number) =>
    Math.round(number).toLocaleString("en-US"),
  );
  const source = others.length > 0 ? `as in ${count(others.length, "earlier attempt")} of ${spec.scaffold}` : "a guess";
  return {
    costPerAttempt: Math.min(perCall * callsEach, dollars),
    basis: `${source}: ${read} tokens in (${cached} cached) and ${written} out, at the prices of ${modelName(model)}${isPriced ? "" : `, for want of those of ${likely.id}`}`,
  };
}

function scaled(tokens: Tokens, factor: number): Tokens {
  const names = Object.keys(NO_TOKENS) as (keyof Tokens)[];
  return Object.fromEntries(names.map((name) => [name, tokens[name] * factor])) as Tokens;
}
