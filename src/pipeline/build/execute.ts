import { groupBy } from "../../common/grouping.ts";
import type { Dropped } from "../../domain/dropped.ts";
import { takingPlaces } from "../../domain/overlap.ts";
import type { Task } from "../../domain/task.ts";
import type { BuildingKind, Loss } from "../../kinds/building.ts";
import type { Source } from "../../kinds/source.ts";
import { BUDGET_SPENT } from "../../models/meter.ts";
import { Fallback, type FallbackInput } from "../../settings/settings.ts";
import type { ProofResult } from "../jobs/prove-job.ts";
import { Outages } from "../outages.ts";
import type { Pipeline } from "../pipeline.ts";
import { followCalls } from "../run/follow-calls.ts";
import { type BuildContext, keepOrDrop, repair } from "./candidate.ts";
import type { BuildPlan } from "./plan.ts";
import type { Screened } from "./screen-tasks.ts";
import { hasEnoughTasks, type Selection, selectTasks } from "./select-tasks.ts";

export interface BuildOutcome {
  tasks: Task[];
  dropped: Dropped[];
  /** The settings that the model worked out, and that gave more tasks. */
  repairs: FallbackInput[];
  isBudgetSpent: boolean;
  /** There are too few tasks, and a plan that reaches further back in the history could give more. */
  needsOlderChanges: boolean;
}

/**
 * Proves the plan's candidates, and screens the tasks that they give. A task that does not count is kept, but takes
 * no place under the limit, so further candidates are proved for it.
 */
export async function executeBuild(
  pipeline: Pipeline,
  kind: BuildingKind,
  plan: BuildPlan,
  source: Source,
  screen: (proved: Task[]) => Promise<Screened>,
): Promise<BuildOutcome> {
  for (let round = plan; ; ) {
    const outcome = await proveAndRecover(pipeline, kind, round, source);
    const { tasks, counting, isBudgetSpent } = await screen(outcome.tasks);
    if (isBudgetSpent) return { ...outcome, tasks, isBudgetSpent, needsOlderChanges: false };
    const places = takingPlaces(tasks).length;
    const mayGiveMore = places >= round.limit && !outcome.isBudgetSpent;
    if (!mayGiveMore || counting >= plan.limit) return { ...outcome, tasks };
    round = { ...plan, limit: places + plan.limit - counting, retry: false };
  }
}

/** Proves the plan's candidates, and then has the model repair dropped ones. `candidate.ts` follows one of them. */
async function proveAndRecover(
  pipeline: Pipeline,
  kind: BuildingKind,
  plan: BuildPlan,
  source: Source,
): Promise<BuildOutcome> {
  const build = { pipeline, kind, onEvent: followCalls(pipeline.progress)() };
  let selection = await proveAll(build, plan);

  const repairs: FallbackInput[] = [];
  const tried = new Set<string>();
  let isBudgetSpent = false;
  while (source.model && !isBudgetSpent) {
    const candidate = kind.recovery?.nextToRepair(lossesIn(plan, selection), tried, source.settings);
    if (!candidate) break;
    tried.add(candidate.change);

    const found = await repair(build, source, candidate);
    if (found === "none-found") continue;
    if (found === "budget-spent") {
      isBudgetSpent = true;
      break;
    }
    // What repairs one candidate often repairs others, so all are proved again. Most of those results are stored.
    const repaired = await proveAll(build, withRepairs(plan, [...repairs, found]));
    isBudgetSpent = ranOutOfBudget(repaired);
    if (!hasNewTask(repaired, selection)) continue;
    selection = repaired;
    repairs.push(found);
  }

  isBudgetSpent ||= ranOutOfBudget(selection);
  const hasTooFewTasks = takingPlaces(selection.tasks).length < plan.limit;
  const needsOlderChanges = hasTooFewTasks && plan.hasOlderChanges && !plan.isFull && !isBudgetSpent;
  return { ...selection, repairs, isBudgetSpent, needsOlderChanges };
}

/** Proves candidates in the plan's order, until there are enough tasks or the budget is spent. */
async function proveAll(build: BuildContext, plan: BuildPlan): Promise<Selection> {
  const { dispatcher, progress } = build.pipeline;
  const results: ProofResult[] = [];
  const outages = new Outages();
  let isBudgetSpent = false;

  const countsTasks = plan.limit < plan.candidates.length;
  progress({
    type: "stage",
    label: `Proving ${build.kind.name} ${countsTasks ? "tasks" : "candidates"}`,
    total: Math.min(plan.limit, plan.candidates.length),
  });
  await dispatcher.each(
    plan.candidates,
    async (candidate, index) => {
      const { result, cached } = await keepOrDrop(build, plan, candidate);
      results[index] = result;

      const dropped = "dropped" in result ? result.dropped : undefined;
      if (dropped) outages.noteOrStop({ code: dropped.reason, message: dropped.message });
      else outages.note();
      isBudgetSpent ||= dropped?.reason === BUDGET_SPENT;

      const verdict = dropped ? `dropped (${dropped.reason})` : "kept";
      const text = `${candidate.change.slice(0, 10)} ${verdict}: ${candidate.subject}`;
      progress({ type: "step", text, cached, advance: !countsTasks || !dropped });
    },
    () => !isBudgetSpent && !hasEnoughTasks(build.kind, plan, results),
  );
  progress({ type: "stage-end" });
  return selectTasks(build.kind, plan, results);
}

function lossesIn(plan: BuildPlan, selection: Selection): Loss[] {
  // Several candidates can end at one commit.
  const candidates = groupBy(plan.candidates, ({ change }) => change);
  return selection.dropped.flatMap((dropped) => {
    const ofChange = candidates.get(dropped.change) ?? [];
    const candidate = ofChange.find(({ subject }) => subject === dropped.subject) ?? ofChange[0];
    return candidate ? { candidate, dropped } : [];
  });
}

function withRepairs(plan: BuildPlan, repairs: FallbackInput[]): BuildPlan {
  const fallbacks = [...plan.fallbacks, ...repairs.map((settings) => Fallback.parse(settings))];
  // The first pass has retried the drops of earlier builds already.
  return { ...plan, fallbacks, retry: false };
}

function ranOutOfBudget({ dropped }: Selection): boolean {
  return dropped.some(({ reason }) => reason === BUDGET_SPENT);
}

function hasNewTask(after: Selection, before: Selection): boolean {
  const known = new Set(before.tasks.map(({ id }) => id));
  return after.tasks.some(({ id }) => !known.has(id));
}
