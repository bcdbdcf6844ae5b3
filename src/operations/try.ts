import type { TaskList } from "../benchmarks/task-list.ts";
import { openLedger } from "../context/budget.ts";
import type { Context } from "../context/context.ts";
import { CONTROLS } from "../domain/run.ts";
import type { Survey, Surveyor } from "../kinds/surveyor.ts";
import { resultOf } from "../reporting/run-result.ts";
import type { SourceOptions } from "../sources/read-source.ts";
import { admitAgents, refuseObstacles } from "../submissions/agents/admit-agents.ts";
import type { JudgeChoice } from "../submissions/agents/choose-judge.ts";
import type { AgentChoice } from "../submissions/agents/specify-agents.ts";
import { build } from "./build.ts";
import type { RunResult } from "./enter.ts";
import { type Plan, plan } from "./plan.ts";
import { run } from "./run.ts";
import { survey } from "./survey.ts";

const TASKS = 3;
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
  surveyor?: Surveyor,
): Promise<Tried> {
  const agents = [...CONTROLS, ...(options.agents ?? [])];
  const surveyed = await survey(context, target, options, surveyor);
  // A mistyped agent is better found before the build than after it.
  const admitted = await admitAgents(context, { ...options, agents }, context.parts.kinds, []);
  if (!options.dryRun) refuseObstacles(admitted);
  options.onSurvey?.(surveyed);

  const { limit = TASKS, rev, strict, jobs, unsandboxed } = options;
  const built: TaskList[] = [];
  for (const { name: kind } of context.parts.kinds) {
    built.push(
      await build(context, target, {
        rev,
        strict,
        jobs,
        unsandboxed,
        kind,
        limit,
        candidates: limit * CANDIDATES_PER_TASK,
        sample: true,
      }),
    );
  }
  const names = built.flatMap(({ name, tasks }) => (tasks.length > 0 ? [name] : []));
  if (names.length === 0)
    return { survey: surveyed, built, ...(await resultOf(context, [], openLedger(options.budget), {})) };
  // An agent or a judge for a kind that gave no task is left with nothing to do.
  const asked = { ...options, agents, kinds: context.parts.kinds };
  if (!options.dryRun) return { survey: surveyed, built, ...(await run(context, names, asked)) };
  const controls = await run(context, names, { agents: [...CONTROLS], jobs, unsandboxed });
  return { survey: surveyed, built, ...controls, plan: await plan(context, names, asked) };
}
