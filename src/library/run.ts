import type { Benchmark, Origin } from "../core/benchmark.ts";
import { UserError } from "../core/errors.ts";
import { hashData } from "../core/hash.ts";
import { named } from "../core/named.ts";
import type { AgentSpec } from "../core/run.ts";
import type { Task } from "../core/task.ts";
import type { SandboxChoice } from "../execution/sandboxes/choose-sandbox.ts";
import type { Kind } from "../kinds/kind.ts";
import type { Pipeline } from "../pipeline/pipeline.ts";
import { agentEntrant, controlEntrant, type Entrant, runAgents } from "../pipeline/run-agents.ts";
import type { BenchmarkReport, Report } from "../report/report.ts";
import { Clones } from "../repository/clones.ts";
import type { Bench } from "./bench.ts";
import { openPipeline, sandboxOf } from "./open-pipeline.ts";
import { isControl, parseAgent } from "./parse-agent.ts";
import { currentRuns, reportOn, storedRuns } from "./report.ts";
import { chooseTasks } from "./tasks.ts";

export interface AgentChoice {
  agents: string[];
  /** Run agents as plain processes, which see this machine and its network. */
  unsandboxed?: boolean | undefined;
  /** Files and folders that the agents may read. */
  mounts?: string[] | undefined;
  /** Names of variables to pass on to the agents. */
  env?: string[] | undefined;
}

export interface RunOptions extends AgentChoice {
  attempts?: number | undefined;
  /** Run the agents again, in place of their stored attempts. */
  fresh?: boolean | undefined;
  ids?: string[] | undefined;
  jobs?: number | undefined;
}

export async function run(bench: Bench, names: string[], options: RunOptions): Promise<Report> {
  const chosen = chooseTasks(
    [...new Set(names)].map((name) => bench.benchmark(name)),
    options.ids,
  );
  const { specs, choice } = await admitAgents(
    bench,
    options,
    chosen.flatMap(({ benchmark }) => benchmark.origins),
  );
  const benchmarks: BenchmarkReport[] = [];
  for (const { benchmark, tasks } of chosen.filter(({ tasks }) => tasks.length > 0)) {
    const entrants = (pipeline: Pipeline, kind: Kind) =>
      [...specs].map(([agent, spec]) => {
        const { isolation, limits } = pipeline;
        const run = { benchmark: benchmark.name, agent, spec, isolation, gradingIsolation: isolation, limits };
        if (isControl(spec.scaffold)) return controlEntrant(run, kind, spec.scaffold);
        return agentEntrant(
          { ...run, isolation: options.unsandboxed ? "process" : isolation },
          pipeline,
          options.fresh ?? false,
        );
      });
    benchmarks.push(await enter(bench, { ...options, benchmark, tasks, choice, entrants }));
  }
  return { benchmarks };
}

/** Reads the agents, and refuses to run one without a sandbox unless that was asked for. */
export async function admitAgents(
  bench: Bench,
  { agents, unsandboxed, mounts = [], env = [] }: AgentChoice,
  origins: Origin[],
) {
  const specs = new Map<string, AgentSpec>();
  for (const agent of agents) specs.set(agent, await parseAgent(bench, agent, { mounts, env }, origins));
  const choice = await sandboxOf(bench, origins);
  if (choice.why && !unsandboxed && !agents.every(isControl)) {
    const next =
      "Install bubblewrap (Linux), or pass --unsandboxed to let the agent see this machine and its network, and so the real fixes.";
    throw new UserError("no-sandbox", `There is no sandbox to run the agent in. ${choice.why}`, next);
  }
  return { specs, choice };
}

export interface Entry extends Pick<RunOptions, "attempts" | "jobs"> {
  benchmark: Benchmark;
  tasks: Task[];
  choice: SandboxChoice;
  entrants(pipeline: Pipeline, kind: Kind): Entrant[];
}

/** Runs entrants on some of a benchmark's tasks, and reports on just that work. */
export async function enter(
  bench: Bench,
  { benchmark, tasks, choice, entrants, attempts = 1, jobs }: Entry,
): Promise<BenchmarkReport> {
  const kind = named(bench.parts.kinds, benchmark.kind, "kind");
  const clones = new Clones(bench.cache);
  for (const origin of benchmark.origins) {
    const own = tasks.filter(({ repository }) => repository === origin.id);
    await clones.restore(
      origin,
      own.flatMap(({ base, environment }) => [base, environment?.recipe.commit ?? base]),
    );
  }
  const pipeline = openPipeline(bench, { clones, origins: benchmark.origins }, choice, jobs);
  const entered = entrants(pipeline, kind);
  for (const { run: earlier } of currentRuns(bench, benchmark)) {
    const isReplaced = ({ run }: Entrant) =>
      run.agent === earlier.agent && run.isolation === earlier.isolation && hashData(run) !== hashData(earlier);
    const text = `"${earlier.agent}" ran before with other files, variables or limits. The report will show this run; that one is kept, and its command brings it back.`;
    if (entered.some(isReplaced)) bench.progress({ type: "note", text });
  }
  const ids = await runAgents(pipeline, kind, tasks, entered, attempts);
  const asked = new Set(tasks.map(({ id }) => id));
  const runs = storedRuns(bench, benchmark)
    .filter(({ id }) => ids.includes(id))
    .map((stored) => ({
      ...stored,
      attempts: stored.attempts.filter(({ task, number }) => asked.has(task) && number <= attempts),
    }));
  return reportOn(bench, benchmark, runs);
}
