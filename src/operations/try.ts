import type { TaskList } from "../benchmarks/task-list.ts";
import { openLedger } from "../context/budget.ts";
import type { JudgeChoice } from "../context/choose-judge.ts";
import type { Context } from "../context/context.ts";
import { CONTROLS } from "../domain/run.ts";
import type { Survey, Surveyor } from "../kinds/surveyor.ts";
import type { Plan } from "../reporting/dry-run.ts";
import { type RunResult, resultOf } from "../reporting/run-result.ts";
import type { SourceOptions } from "../sources/read-source.ts";
import { admitAgents, refuseObstacles } from "../submissions/agents/admit-agents.ts";
import type { AgentChoice } from "../submissions/agents/specify-agents.ts";
import { build } from "./build.ts";
import { plan, run } from "./run.ts";
import { survey } from "./survey.ts";

const TASKS_PER_KIND = 3;
const CANDIDATES_PER_TASK = 5;

export interface TryOptions extends SourceOptions, AgentChoice, JudgeChoice {
  /** US dollars that the agents may spend. */
  budget?: number | undefined;
  /** Build the tasks and run the controls, but only plan the other agents' attempts. */
  dryRun?: boolean | undefined;
  /** How many tasks of each kind to take. */
  limit?: number | undefined;
  jobs?: number | undefined;
  /** Called as soon as the survey is known, since the rest takes minutes. */
  onSurvey?: ((survey: Survey) => void) | undefined;
}

export interface Tried extends RunResult {
  /** Only from a dry run. */
  plan?: Plan;
  survey: Survey;
  built: TaskList[];
}

/** A first look: a few recent tasks of every kind, with the controls and any other agents run on them. */
export async function tryRepository(
  context: Context,
  target: string,
  options: TryOptions,
  surveyor: Surveyor,
): Promise<Tried> {
  const agents = [...CONTROLS, ...(options.agents ?? [])];
  const surveyed = await survey(context, target, options, surveyor);
  // A mistyped agent is better found before the build than after it.
  const admitted = await admitAgents(context, { ...options, agents }, context.parts.kinds, []);
  if (!options.dryRun) refuseObstacles(admitted);
  options.onSurvey?.(surveyed);

  const { limit = TASKS_PER_KIND, rev, strict, jobs, unsandboxed } = options;
  const sample = { rev, strict, jobs, unsandboxed, limit, candidates: limit * CANDIDATES_PER_TASK, sample: true };
  const built: TaskList[] = [];
  for (const { name: kind } of context.parts.kinds) {
    built.push(await build(context, target, { ...sample, kind }));
  }
  const names = built.filter(({ tasks }) => tasks.some(({ leftOut }) => leftOut.length === 0)).map(({ name }) => name);
  const result = await runOrPlan(context, names, { ...options, agents });
  return { survey: surveyed, built, ...result };
}

/** A dry run still runs the controls, because they cost nothing. */
async function runOrPlan(
  context: Context,
  names: string[],
  options: TryOptions,
): Promise<RunResult & Pick<Tried, "plan">> {
  if (names.length === 0) return resultOf(context, [], openLedger(options.budget), {});
  // All kinds are passed, so that an agent or a judge for a kind that gave no task is idle and not refused.
  const runOptions = { ...options, kinds: context.parts.kinds };
  if (!options.dryRun) return run(context, names, runOptions);
  const { jobs, unsandboxed } = options;
  const controls = await run(context, names, { agents: [...CONTROLS], jobs, unsandboxed });
  return { ...controls, plan: await plan(context, names, runOptions) };
}
