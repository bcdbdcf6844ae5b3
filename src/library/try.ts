import type { Survey } from "../kinds/fix/survey.ts";
import type { Report } from "../report/report.ts";
import type { Bench } from "./bench.ts";
import { build } from "./build.ts";
import type { SourceOptions } from "./read-source.ts";
import { type AgentChoice, admitAgents, run } from "./run.ts";
import { survey } from "./survey.ts";
import type { TaskList } from "./tasks.ts";

const TASKS = 3;
const CANDIDATES_PER_TASK = 5;

export interface TryOptions extends SourceOptions, Partial<AgentChoice> {
  /** How many tasks of each kind to take. */
  limit?: number | undefined;
  jobs?: number | undefined;
  /** Called as soon as the survey is known, since the rest takes minutes. */
  onSurvey?: ((survey: Survey) => void) | undefined;
}

export interface Tried extends Report {
  survey: Survey;
  built: TaskList[];
}

/** A first look: a few recent tasks of every kind, with the controls and any other agents run on them. */
export async function tryRepository(bench: Bench, target: string, options: TryOptions): Promise<Tried> {
  const agents = ["gold", "none", ...(options.agents ?? [])];
  const surveyed = await survey(bench, target, options);
  // A mistyped agent is better found before the build than after it.
  await admitAgents(bench, { ...options, agents }, []);
  options.onSurvey?.(surveyed);

  const { limit = TASKS } = options;
  const built: TaskList[] = [];
  for (const { name: kind } of bench.parts.kinds) {
    built.push(
      await build(bench, target, { ...options, kind, limit, candidates: limit * CANDIDATES_PER_TASK, sample: true }),
    );
  }
  const names = built.flatMap(({ name, tasks }) => (tasks.length > 0 ? [name] : []));
  return { survey: surveyed, built, ...(await run(bench, names, { ...options, agents })) };
}
