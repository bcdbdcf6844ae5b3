import { chooseTasks, type TaskChoice } from "../../benchmarks/choose-tasks.ts";
import { type JudgeChoice, underEachJudge } from "../../context/choose-judge.ts";
import type { Context } from "../../context/context.ts";
import { noteDifferences } from "../../context/protocol.ts";
import type { Kind } from "../../kinds/kind.ts";
import type { Redo, RequestedBatch } from "../../pipeline/run/request.ts";
import { type CheckedRequest, type JudgeRound, joinRounds } from "../checked-request.ts";
import { admitAgents } from "./admit-agents.ts";
import { costEstimator } from "./estimate-cost.ts";
import type { AgentChoice } from "./specify-agents.ts";

export interface AgentRunOptions extends AgentChoice, JudgeChoice, TaskChoice {
  /** How many times each agent tries each task. */
  attempts?: number | undefined;
  /** US dollars that this call may spend. */
  budget?: number | undefined;
}

/** `kinds` are those that the agents and the judge must fit. By default they are the benchmarks' kinds. */
type Options = AgentRunOptions & { kinds?: Kind[] };

/** Turns the options into runs of agents and controls. It refuses wrong options, and calls no model. */
export async function requestAgentRuns(
  context: Context,
  names: string[],
  options: Options,
  redo: Redo | undefined,
): Promise<CheckedRequest> {
  const rounds: JudgeRound[] = [];
  for (const withOneJudge of underEachJudge(options)) rounds.push(await readRound(context, names, withOneJudge));
  return joinRounds(context, rounds, redo);
}

/** Adds what an attempt of each agent is likely to cost. That reads every stored run, so it is done only on demand. */
export async function withCostEstimates(context: Context, request: CheckedRequest): Promise<CheckedRequest> {
  const batches: RequestedBatch[] = [];
  for (const batch of request.batches) {
    const estimate = await costEstimator(context, batch.benchmark.kind, batch.tasks);
    const runs = batch.runs.map(({ run }) => ({ run, estimate: estimate(run.spec) }));
    batches.push({ ...batch, runs });
  }
  return { ...request, batches };
}

async function readRound(context: Context, names: string[], options: Options): Promise<JudgeRound> {
  const benchmarks = [...new Set(names)].map((name) => context.benchmark(name));
  const chosen = await chooseTasks(context, benchmarks, options);
  const kinds = options.kinds ?? context.parts.kinds.filter(({ name }) => benchmarks.some(({ kind }) => kind === name));
  const origins = benchmarks.flatMap((benchmark) => benchmark.origins);
  const { runsOn, protocol, sandboxConfig, obstacles } = await admitAgents(
    context,
    options,
    kinds,
    origins,
    benchmarks,
  );
  for (const kind of kinds) noteDifferences(context, protocol, kind);

  const batches: RequestedBatch[] = [];
  for (const { benchmark, tasks } of chosen) {
    const runs = runsOn(benchmark).map((run) => ({ run }));
    if (tasks.length > 0 && runs.length > 0) {
      batches.push({ benchmark, tasks, attemptsPerTask: options.attempts ?? 1, runs });
    }
  }
  return { batches, sandboxConfig, obstacles };
}
