import { existsSync } from "node:fs";
import { chooseTasks, type TaskChoice } from "../benchmarks/choose-tasks.ts";
import { chooseJudges, type JudgeChoice, underEachJudge } from "../context/choose-judge.ts";
import type { Context } from "../context/context.ts";
import { refusalToRun } from "../context/foreign-code.ts";
import { noteDifferences, protocolOf } from "../context/protocol.ts";
import { mayUseImages, NO_COMMANDS, sandboxConfigOf } from "../context/sandbox-config.ts";
import type { UserError } from "../domain/errors.ts";
import type { GivenRun } from "../domain/given-run.ts";
import { named } from "../domain/named.ts";
import { Limits, type Run } from "../domain/run.ts";
import { checkPaid, obstaclesIn } from "./agents/admit-agents.ts";
import { requestAgentRuns } from "./agents/request-agent-runs.ts";
import { type CheckedRequest, type JudgeRound, joinRounds } from "./checked-request.ts";
import { checkGivenOptions, type GivenOptions, readGivenRuns, runsNothing } from "./given/read-given.ts";

export interface GradingOptions extends GivenOptions, JudgeChoice, TaskChoice {
  /** US dollars that this call may spend. */
  budget?: number | undefined;
  /** Grade again, in place of stored grades. It goes on with an unfinished `fresh` call. */
  fresh?: boolean | undefined;
  /** Where there is no sandbox, also install a repository that came from a URL or an import. */
  unsandboxed?: boolean | undefined;
}

/** The word `gold` in place of a file stands for a run of that control. */
export function asksForGold(options: GivenOptions): boolean {
  return options.predictions === "gold" && !existsSync("gold") && !runsNothing(options);
}

/** Turns the options into runs whose submissions exist already. It refuses wrong options, and calls no model. */
export async function requestGrading(context: Context, name: string, options: GradingOptions): Promise<CheckedRequest> {
  const redo = options.fresh ? "grades" : undefined;
  if (asksForGold(options)) return requestAgentRuns(context, [name], { ...options, agents: ["gold"] }, redo);
  const rounds: JudgeRound[] = [];
  for (const withOneJudge of underEachJudge(options)) rounds.push(await readRound(context, name, withOneJudge));
  return joinRounds(context, rounds, redo);
}

async function readRound(context: Context, name: string, options: GradingOptions): Promise<JudgeRound> {
  const benchmark = context.benchmark(name);
  const { origins } = benchmark;
  const kind = named(context.parts.kinds, benchmark.kind, "kind");
  const tasks = (await chooseTasks(context, [benchmark], options)).flatMap((chosen) => chosen.tasks);
  checkGivenOptions(kind, options);

  const protocol = await protocolOf(context, options);
  const judge = (await chooseJudges(context, [kind], options, protocol)).get(kind.name);
  const sandboxConfig = runsNothing(options)
    ? NO_COMMANDS
    : await sandboxConfigOf(context, origins, mayUseImages(kind, benchmark.tasks));
  const shared: Omit<Run, "agent" | "spec"> = {
    benchmark: benchmark.name,
    isolation: "unknown",
    gradingIsolation: sandboxConfig.hasImages ? "image" : sandboxConfig.isolation,
    limits: Limits.parse(context.settings.limits),
    ...(judge && { judge }),
  };
  const runs = await readGivenRuns(context, { benchmark, kind, tasks, shared, protocol }, options);
  noteDifferences(context, protocol, kind);

  const obstacles: UserError[] = [];
  const refusal = refusalToRun(sandboxConfig, kind, { origins, tasks });
  if (refusal && !options.unsandboxed) obstacles.push(refusal);
  if (judge) obstacles.push(...(await obstaclesIn(checkPaid(context, judge, options.budget !== undefined))));
  return { batches: [{ benchmark, tasks, attemptsPerTask: highestNumber(runs), runs }], sandboxConfig, obstacles };
}

function highestNumber(runs: GivenRun[]): number {
  const numbers = new Set(runs.flatMap(({ attempts }) => attempts.map(({ number }) => number)));
  return Math.max(1, ...numbers);
}
