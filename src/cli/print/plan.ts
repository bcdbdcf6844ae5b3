import { count, dollars } from "../../common/words.ts";
import type { JudgePlan, Plan } from "../../index.ts";
import { shortener } from "../../report/short-names.ts";
import { columnsText } from "../../report/text.ts";
import { declaredKind } from "../declared-help.ts";
import { paragraphs } from "./text.ts";

type BenchmarkPlan = Plan["benchmarks"][number];

const money = (cost: number | null) => (cost === null ? "unknown" : dollars(cost));

/** The end of a sentence about calls to a model. */
export function guessedCost(cost: number | null): string {
  return cost === null ? "whose cost is unknown" : `for a guessed ${dollars(cost)}`;
}

export function planText({ attempts, cost, budget, benchmarks, obstacles }: Plan): string {
  const isPartial = cost !== null && benchmarks.some(({ runs }) => runs.some((run) => run.cost === null));
  const estimate = cost === null ? "whose cost is unknown" : `for an estimated ${dollars(cost)}`;
  const caveat = isPartial ? ", not counting agents whose calls are not metered" : "";
  return paragraphs(
    `A dry run: no model was called. The run would make ${count(attempts, "attempt")}, ${estimate}${caveat}.`,
    ...benchmarks.map((benchmark) => benchmark.runs.length > 0 && benchmarkText(benchmark, budget)),
    ...benchmarks.map(({ judge }) => judge !== null && judgePlanText(judge)),
    ...obstacles.map(({ message, next }) => `It would not start. ${message}\n  ${next}`),
  );
}

export function judgePlanText({ name, attempts, calls, cost }: JudgePlan): string {
  return `${name} would judge ${count(attempts, "attempt")} in up to ${count(calls, "call")}, ${guessedCost(cost)}.`;
}

function benchmarkText(plan: BenchmarkPlan, budget: number | null): string {
  const { name, tasks, runs } = plan;
  const shorten = shortener(runs.map(({ agent }) => agent));
  const rows = runs.map((run) => [
    shorten(run.agent),
    String(run.attempts),
    String(run.stored),
    money(run.costPerAttempt),
    money(run.cost),
    run.basis,
  ]);
  const lines = [
    `${name}, ${count(tasks, "task")}`,
    columnsText([["agent", "attempts", "stored", "per attempt", "cost", "basis"], ...rows]),
  ];
  if (runs.some(({ basis }) => basis.startsWith("a guess"))) {
    lines.push(
      "A guess can be off several times over. Run a few tasks with --ids, and the next estimate rests on those.",
    );
  }
  if (budget !== null) lines.push(budgetText(plan, budget));
  lines.push(plan.untilDecided ? likelyEndText(plan.untilDecided, plan) : detectableText(plan));
  return lines.join("\n");
}

function likelyEndText(
  ends: NonNullable<BenchmarkPlan["untilDecided"]>,
  { tasks: allTasks, orderedBy }: BenchmarkPlan,
): string {
  const rows = ends.map(({ gap, tasks, cost }) => [
    gap === 0 ? "none" : `${100 * gap} points`,
    tasks === null ? `undecided after all ${allTasks}` : `about ${tasks}`,
    money(cost),
  ]);
  const table = columnsText([["true gap", "tasks", "likely cost"], ...rows]);
  const lines = ["That is the most. The run stops once it is decided:", table];
  if (orderedBy > 0) {
    lines.push(
      `That holds for a random order. Here the tasks on which ${count(orderedBy, "earlier run")} disagreed come first, so it is likely to stop sooner, with scores that are not representative.`,
    );
  }
  return lines.join("\n");
}

function budgetText({ tasks, withinBudget }: BenchmarkPlan, budget: number): string {
  if (!withinBudget) return `What ${dollars(budget)} buys is unknown without a price.`;
  const share = `${count(withinBudget.tasks, "task")} of ${tasks}`;
  return `${dollars(budget)} buys ${share} for every agent, in ${count(withinBudget.attempts, "attempt")}. First attempts come first.`;
}

function detectableText({ kind, detectable: { tasks, difference, discordance } }: BenchmarkPlan): string {
  if (tasks === 0) return "The first task would start all the same, and is likely to be cut off.";
  const { passRateMetric } = declaredKind(kind);
  const metric = passRateMetric ? ` in ${passRateMetric}` : "";
  const size =
    difference === null
      ? `no difference could be detected reliably, not even ${100 * discordance} points`
      : `the smallest difference${metric} that could be detected is ${Math.round(100 * difference)} points`;
  const terms = `(80% power, one attempt, agents that differ on ${100 * discordance}% of tasks)`;
  return `With ${count(tasks, "task")}, ${size} ${terms}.`;
}
