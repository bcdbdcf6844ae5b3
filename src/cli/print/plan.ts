import { count, dollars } from "../../common/words.ts";
import type { JudgePlan, Plan } from "../../index.ts";
import { shortener } from "../../report/short-names.ts";
import { columnsText } from "../../report/text.ts";
import { paragraphs } from "./text.ts";

const money = (cost: number | null) => (cost === null ? "unknown" : dollars(cost));

export function planText({ attempts, cost, budget, benchmarks, obstacles }: Plan): string {
  const isPartial = cost !== null && benchmarks.some(({ runs }) => runs.some((run) => run.cost === null));
  return paragraphs(
    `A dry run: no model was called. The run would make ${count(attempts, "attempt")}, ${cost === null ? "whose cost is unknown" : `for an estimated ${dollars(cost)}`}${isPartial ? ", beside what agents pay by themselves" : ""}.`,
    ...benchmarks.map((benchmark) => benchmark.runs.length > 0 && benchmarkText(benchmark, budget)),
    ...benchmarks.map(({ judge }) => judge !== null && judgePlanText(judge)),
    ...obstacles.map(({ message, next }) => `It would not start. ${message}\n  ${next}`),
  );
}

export function judgePlanText({ name, attempts, calls, cost }: JudgePlan): string {
  return `${name} would judge ${count(attempts, "attempt")} in up to ${count(calls, "call")}, ${cost === null ? "whose cost is unknown" : `for a guessed ${dollars(cost)}`}.`;
}

function benchmarkText(
  { name, kind, tasks, runs, withinBudget, detectable }: Plan["benchmarks"][number],
  budget: number | null,
): string {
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
  if (budget !== null) {
    const buys =
      withinBudget &&
      `${count(withinBudget.tasks, "task")} of ${tasks} for every agent, in ${count(withinBudget.attempts, "attempt")}`;
    lines.push(
      buys
        ? `${dollars(budget)} buys ${buys}. First attempts come first.`
        : `What ${dollars(budget)} buys cannot be told without a price.`,
    );
  }
  if (detectable.tasks === 0)
    return [...lines, "The first task would start all the same, and is likely to be cut off."].join("\n");
  const { difference, discordance } = detectable;
  const terms = `(80% power, one attempt, agents that differ on ${100 * discordance}% of tasks)`;
  const size =
    difference === null
      ? `no difference could be detected reliably, not even ${100 * discordance} points`
      : `the smallest difference${kind === "review" ? " in accuracy" : ""} that could be detected is ${Math.round(100 * difference)} points`;
  lines.push(`With ${count(detectable.tasks, "task")}, ${size} ${terms}.`);
  return lines.join("\n");
}
