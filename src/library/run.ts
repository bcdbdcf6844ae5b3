import type { Benchmark } from "../core/benchmark.ts";
import { hashData } from "../core/hash.ts";
import { named } from "../core/named.ts";
import { isControl, type Run } from "../core/run.ts";
import type { Task } from "../core/task.ts";
import { dollars } from "../core/words.ts";
import type { SandboxChoice } from "../execution/sandboxes/choose-sandbox.ts";
import type { Kind } from "../kinds/kind.ts";
import type { Ledger } from "../models/ledger.ts";
import { agentEntrant, controlEntrant, type Entrant } from "../pipeline/entrants.ts";
import type { Pipeline } from "../pipeline/pipeline.ts";
import { type Ran, runAgents } from "../pipeline/run-agents.ts";
import type { BenchmarkReport, Report } from "../report/report.ts";
import { Clones } from "../repository/clones.ts";
import { admitAgents, refuseObstacles } from "./agents/admit-agents.ts";
import { costEstimator } from "./agents/estimate-cost.ts";
import type { AgentChoice } from "./agents/specify-agents.ts";
import type { Bench } from "./bench.ts";
import { openLedger } from "./budget.ts";
import { openPipeline } from "./open-pipeline.ts";
import { currentRuns, reportOn, storedRuns } from "./report.ts";
import { chooseTasks } from "./tasks.ts";

export interface RunOptions extends AgentChoice {
  attempts?: number | undefined;
  /** US dollars that this call may spend. */
  budget?: number | undefined;
  /** Run the agents again, in place of their stored attempts. */
  fresh?: boolean | undefined;
  ids?: string[] | undefined;
  jobs?: number | undefined;
}

export interface RunResult extends Report {
  spending: {
    budget: number | null;
    /** By this call, in US dollars. A call whose price is unknown counts with its stand-in, or not at all. */
    spent: number;
    /** Why it ended before its last attempt. */
    stopped: "budget" | "outage" | null;
    notStarted: number;
  };
}

/** The tasks and the agents that a run is asked for. */
export async function prepareRun(bench: Bench, names: string[], options: RunOptions) {
  const benchmarks = [...new Set(names)].map((name) => bench.benchmark(name));
  const chosen = chooseTasks(benchmarks, options.ids).filter(({ tasks }) => tasks.length > 0);
  const ledger = openLedger(options.budget);
  return {
    chosen,
    ledger,
    admitted: await admitAgents(
      bench,
      options,
      benchmarks.flatMap(({ origins }) => origins),
    ),
  };
}

export async function run(bench: Bench, names: string[], options: RunOptions): Promise<RunResult> {
  const { chosen, ledger, admitted } = await prepareRun(bench, names, options);
  refuseObstacles(admitted);
  const results = [];
  for (const { benchmark, tasks } of chosen) {
    const estimate = ledger.isLimited ? await costEstimator(bench, benchmark.kind, tasks) : undefined;
    const entrants = (pipeline: Pipeline, kind: Kind) =>
      admitted.runsOn(benchmark.name).map((run) => {
        if (isControl(run.spec.scaffold)) return controlEntrant(run, kind, run.spec.scaffold);
        return {
          ...agentEntrant(run, kind, pipeline, options.fresh ?? false),
          likelyCost: estimate?.(run.spec).costPerAttempt ?? 0,
        };
      });
    try {
      results.push(await enter(bench, { ...options, benchmark, tasks, choice: admitted.choice, entrants, ledger }));
    } catch (error) {
      if (ledger.spent > 0)
        bench.progress({ type: "note", text: `This command spent about ${dollars(ledger.spent)}.` });
      throw error;
    }
  }
  return {
    benchmarks: results.map(({ report }) => report),
    spending: {
      budget: options.budget ?? null,
      spent: ledger.spent,
      stopped: results.find(({ stopped }) => stopped)?.stopped ?? null,
      notStarted: results.reduce((sum, { notStarted }) => sum + notStarted, 0),
    },
  };
}

export interface Entry extends Pick<RunOptions, "attempts" | "jobs"> {
  benchmark: Benchmark;
  tasks: Task[];
  choice: SandboxChoice;
  ledger?: Ledger;
  entrants(pipeline: Pipeline, kind: Kind): Entrant[];
}

/** Runs entrants on some of a benchmark's tasks, and reports on just that work. */
export async function enter(
  bench: Bench,
  { benchmark, tasks, choice, entrants, attempts = 1, jobs, ledger }: Entry,
): Promise<Ran & { report: BenchmarkReport }> {
  const kind = named(bench.parts.kinds, benchmark.kind, "kind");
  const clones = new Clones(bench.cache);
  for (const origin of benchmark.origins) {
    const own = tasks.filter(({ repository }) => repository === origin.id);
    await clones.restore(
      origin,
      own.flatMap(({ base, environment }) => [base, environment?.recipe.commit ?? base]),
    );
  }
  const pipeline = openPipeline(bench, { clones, origins: benchmark.origins }, choice, { jobs, ledger });
  const entered = entrants(pipeline, kind);
  noteReplacedRuns(
    bench,
    benchmark,
    entered.map(({ run }) => run),
  );
  const ran = await runAgents(pipeline, kind, tasks, entered, attempts);
  const asked = new Set(tasks.map(({ id }) => id));
  const runs = storedRuns(bench, benchmark)
    .filter(({ id }) => ran.ids.includes(id))
    .map((stored) => ({
      ...stored,
      attempts: stored.attempts.filter(({ task, number }) => asked.has(task) && number <= attempts),
    }));
  return { ...ran, report: reportOn(bench, benchmark, runs) };
}

/** Says so where an agent starts anew under a name that has attempts, since those will be paid for again. */
export function noteReplacedRuns(bench: Bench, benchmark: Benchmark, runs: Run[]): void {
  const aspects = ({ spec, limits }: Run) => ({
    "another version": [spec.version, spec.model?.version],
    "another model, endpoint or model setting": { ...spec.model, version: undefined },
    "other limits": [limits, spec.allowance],
    "other hosts": [spec.hosts],
    "other files, arguments or variables": [spec.files, spec.options],
  });
  for (const { run: earlier } of currentRuns(bench, benchmark)) {
    const now = runs.find(({ agent, isolation }) => agent === earlier.agent && isolation === earlier.isolation);
    const before = Object.values(aspects(earlier));
    const changed = Object.entries(now ? aspects(now) : {}).filter(
      ([, value], index) => hashData(value) !== hashData(before[index]),
    );
    if (changed.length === 0 || bench.store.attempts(hashData(now)).length > 0) continue;
    const text = `"${earlier.agent}" ran before with ${changed.map(([what]) => what).join(" and ")}, so it starts anew. The report will show this run; that one is kept, and its command brings it back.`;
    bench.progress({ type: "note", text });
  }
}
