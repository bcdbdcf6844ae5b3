import type { Context } from "../context/context.ts";
import { sumCosts } from "../domain/usage.ts";
import { smallestDetectable, tasksToShow } from "../report/statistics/detectable.ts";

/** A comparison that is yet to be built and run, with guesses at what it takes. */
export interface FirstComparison {
  kind: string;
  /** The most tasks to build. */
  tasks: number;
  agents: string[];
  /** In US dollars, for one attempt of each agent at each task. Null where any agent's is unknown. */
  cost: number | null;
  /** A limit that leaves room for a guess that is too low. */
  budget: number | null;
  minutes: { build: number; run: number };
  jobs: number;
  /** The smallest gap that so many tasks would show, if any, and how many would show one of 10 points. */
  detectable: { difference: number | null; tasksForTenPoints: number };
}

export interface PricedAgent {
  agent: string;
  /** How many runs it stands for, and what one attempt of each costs together. */
  runs: number;
  costPerTask: number | null;
}

/** Nothing has been measured yet, so these are guesses. */
const MINUTES_TO_BUILD_A_TASK = 1;
const MINUTES_FOR_AN_ATTEMPT = 5;
const BUDGET_FACTOR = 1.5;

export function firstComparison(context: Context, kind: string, tasks: number, agents: PricedAgent[]): FirstComparison {
  const jobs = context.jobsAtOnce(undefined);
  const costPerTask = agents.length > 0 ? sumCosts(agents.map((agent) => ({ cost: agent.costPerTask }))) : null;
  const cost = costPerTask === null ? null : costPerTask * tasks;
  const attempts = tasks * agents.reduce((total, { runs }) => total + runs, 0);
  return {
    kind,
    tasks,
    agents: agents.map(({ agent }) => agent),
    cost,
    budget: cost ? Math.ceil(BUDGET_FACTOR * cost) : null,
    minutes: {
      build: MINUTES_TO_BUILD_A_TASK * Math.ceil(tasks / jobs),
      run: MINUTES_FOR_AN_ATTEMPT * Math.ceil(attempts / jobs),
    },
    jobs,
    detectable: { difference: smallestDetectable(tasks), tasksForTenPoints: Number(tasksToShow(0.1).toPrecision(2)) },
  };
}
