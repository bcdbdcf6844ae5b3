import { chooseTasks } from "../benchmarks/choose-tasks.ts";
import { openLedger } from "../context/budget.ts";
import type { Context } from "../context/context.ts";
import { parseUntil } from "../context/parse-dates.ts";
import { noteDifferences } from "../context/protocol.ts";
import { UserError } from "../domain/errors.ts";
import { named } from "../domain/named.ts";
import { isControl, type Run, withDrafters } from "../domain/run.ts";
import type { Task } from "../domain/task.ts";
import type { Kind } from "../kinds/kind.ts";
import type { Pipeline } from "../pipeline/pipeline.ts";
import { agentEntrant } from "../pipeline/run/agent-entrant.ts";
import { controlEntrant, type Entrant, givenWork } from "../pipeline/run/entrants.ts";
import { FreshAttempts } from "../pipeline/run/fresh-attempts.ts";
import { checkGates } from "../reporting/gates.ts";
import { resultOf } from "../reporting/run-result.ts";
import { admitAgents, refuseObstacles } from "../submissions/agents/admit-agents.ts";
import { type JudgeChoice, underEachJudge } from "../submissions/agents/choose-judge.ts";
import { costEstimator } from "../submissions/agents/estimate-cost.ts";
import type { AgentChoice } from "../submissions/agents/specify-agents.ts";
import { type Entered, enter, type RunResult } from "./enter.ts";
import { checkOutputFile, writeRun } from "./export.ts";
import type { ReportOptions } from "./report.ts";

export interface RunOptions extends AgentChoice, JudgeChoice, ReportOptions {
  attempts?: number | undefined;
  /** US dollars that this call may spend. */
  budget?: number | undefined;
  /** Run and grade the agents again, in place of their stored attempts. It goes on with an unfinished `fresh` call. */
  fresh?: boolean | undefined;
  jobs?: number | undefined;
  /** Also write the one agent's reviews or answers there, as SWR-Bench's or SWE-QA's file. */
  outputFile?: string | undefined;
}

/** The tasks and the agents that a run is asked for. */
async function prepareRun(context: Context, names: string[], options: RunOptions & { kinds?: Kind[] }) {
  const benchmarks = [...new Set(names)].map((name) => context.benchmark(name));
  const withTasks = (await chooseTasks(context, benchmarks, options)).filter(({ tasks }) => tasks.length > 0);
  const kinds = options.kinds ?? context.parts.kinds.filter(({ name }) => benchmarks.some(({ kind }) => kind === name));
  const admitted = await admitAgents(
    context,
    options,
    kinds,
    benchmarks.flatMap(({ origins }) => origins),
    benchmarks,
  );
  const chosen = withTasks.filter(({ benchmark }) => admitted.runsOn(benchmark).length > 0);
  if (options.outputFile)
    checkOutputFile(
      { kind: chosen[0]?.benchmark.kind, what: "work" },
      chosen.flatMap(({ benchmark }) => admitted.runsOn(benchmark)),
      options.outputFile,
    );
  for (const kind of kinds) noteDifferences(context, admitted.method, kind);
  return { chosen, admitted };
}

/** A round for each judge. It refuses wrong options, and so a dry run refuses the same. */
export async function prepareRounds(context: Context, names: string[], options: RunOptions) {
  const rounds = [];
  for (const own of underEachJudge(options)) rounds.push(await prepareRun(context, names, own));
  for (const { admitted, chosen } of rounds) {
    const coming = chosen.flatMap(({ benchmark }) => admitted.runsOn(benchmark).map(({ agent }) => agent));
    checkGates(context, chosen, options, coming);
  }
  if (options.cutoff !== undefined) parseUntil(options.cutoff);
  return rounds;
}

/** Whether an agent is started for a run. The controls and posted reviews have their work already. */
export function isStarted(context: Context, { spec: { scaffold } }: Run): boolean {
  return !isControl(scaffold) && named(context.parts.scaffolds, scaffold, "agent").needs !== "key";
}

/** What the command does anew, on all its benchmarks and under all its judges. */
export function freshAttemptsOf(
  context: Context,
  rounds: Awaited<ReturnType<typeof prepareRounds>>,
  { fresh, attempts = 1 }: RunOptions,
  regrade: boolean,
): FreshAttempts | undefined {
  if (!fresh && !regrade) return undefined;
  const runs = rounds.flatMap(({ admitted, chosen }) =>
    chosen.flatMap(({ benchmark, tasks }) =>
      admitted.runsOn(benchmark).map((run) => ({ run, benchmark, tasks, attempts })),
    ),
  );
  if (regrade) return new FreshAttempts(context.store, "grades", runs);
  const started = runs.filter(({ run }) => isStarted(context, run));
  return new FreshAttempts(context.store, "attempts", started);
}

/** With `regrade`, what has a stored grade is graded again. */
export async function run(context: Context, names: string[], options: RunOptions, regrade = false): Promise<RunResult> {
  const ledger = openLedger(options.budget);
  const rounds = await prepareRounds(context, names, options);
  for (const { admitted } of rounds) refuseObstacles(admitted);

  const fresh = freshAttemptsOf(context, rounds, options, regrade);
  fresh?.begin(context.progress);
  const results: Entered[] = [];
  for (const [round, { admitted, chosen }] of rounds.entries()) {
    // Further judges get the same attempts, and have nothing to do where tests decide.
    for (const { benchmark, tasks } of chosen.filter(
      (one) => round === 0 || admitted.runsOn(one.benchmark)[0]?.judge,
    )) {
      const estimate = ledger.isLimited ? await costEstimator(context, benchmark.kind, tasks) : undefined;
      const entrants = (pipeline: Pipeline, kind: Kind) =>
        admitted.runsOn(benchmark).map((one) => ({
          ...entrantOf(context, one, tasks, kind, pipeline, fresh),
          likelyCost: estimate?.(one.spec).costPerAttempt ?? 0,
        }));
      const { sandboxConfig } = admitted;
      const entered = await enter(context, { ...options, benchmark, tasks, sandboxConfig, entrants, ledger, fresh });
      if (options.outputFile) await writeRun(context, benchmark, entered.runs[0], "work", options.outputFile);
      results.push(entered);
    }
  }
  fresh?.finish(context.progress);
  return resultOf(context, results, ledger, options);
}

function entrantOf(
  context: Context,
  run: Run,
  tasks: Task[],
  kind: Kind,
  pipeline: Pipeline,
  fresh: FreshAttempts | undefined,
): Entrant {
  const { spec } = run;
  if (isControl(spec.scaffold)) return controlEntrant(run, kind, spec.scaffold);
  const scaffolds = withDrafters(spec).map(({ scaffold }) => named(context.parts.scaffolds, scaffold, "agent"));
  const [scaffold] = scaffolds;
  if (scaffold?.needs !== "key")
    return {
      ...agentEntrant(run, { kind, scaffolds: context.parts.scaffolds, fresh }, pipeline),
      needsRepository: scaffolds.some(({ needs }) => needs !== "brief"),
    };

  const replyTo = (task: Task) => scaffold.replyIn(spec, task.key);
  if (!tasks.some(replyTo)) {
    const next =
      "Build with a forge, and look up the logins with `repotrial tasks BENCHMARK TASK`. A bot with an ordinary account goes under forge.bots.";
    throw new UserError("nothing-posted", `"${run.agent}" has posted on none of these tasks.`, next);
  }
  const { blobs } = pipeline.store;
  return {
    run: { ...run, isolation: "unknown" },
    passesOver: (task, number) => number > 1 || !replyTo(task),
    work: async ({ task }) =>
      givenWork(
        await kind.collect(
          { edits: Buffer.alloc(0), reply: `${await blobs.get(replyTo(task) as string)}`, ending: { how: "finished" } },
          blobs,
        ),
      ),
  };
}
