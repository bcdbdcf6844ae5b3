import type { ChosenTasks } from "../benchmarks/choose-tasks.ts";
import { labelsOn } from "../benchmarks/curation/match-labels.ts";
import { withRulings } from "../benchmarks/curation/rulings.ts";
import { type StoredRun, storedRuns } from "../benchmarks/stored-runs.ts";
import type { Context } from "../context/context.ts";
import { UserError } from "../domain/errors.ts";
import { judgeWarning } from "../domain/judge-check.ts";
import { named } from "../domain/named.ts";
import { isControl, judgeId, workId } from "../domain/run.ts";
import { storedJudgeCheck } from "../pipeline/run/check-judge.ts";
import type { Gate, ScoredRun } from "../report/document.ts";
import { baselineGates, floorGate } from "../report/gates.ts";
import { withoutUnusable } from "../report/missing-scores.ts";
import { agentsAmong, mainMetric, scoreRuns } from "../report/report.ts";
import type { Shorten } from "../report/short-names.ts";

export interface GateOptions {
  /** The least that each agent's main metric may be, from 0 to 1. */
  failUnder?: number | undefined;
  /** The run that no agent may be behind: an agent's name, a run's id, or `previous` for each agent's own earlier run. */
  baseline?: string | undefined;
}

type GatedPart = ChosenTasks & { runs: StoredRun[] };

const isCalled = (wanted: string, { id, run }: StoredRun) =>
  run.agent === wanted || (wanted.length >= 6 && id.startsWith(wanted));

/** Throws if a gate could not be checked. `coming` names the agents that are about to run. */
export function checkGates(
  context: Context,
  chosen: ChosenTasks[],
  { failUnder, baseline }: GateOptions,
  coming: string[] = [],
): void {
  if (failUnder !== undefined && !(failUnder >= 0 && failUnder <= 1))
    throw new UserError("wrong-usage", `${failUnder} cannot be a score.`, "Give --fail-under as 0.4 or 40%.");
  if (baseline === undefined || baseline === "previous" || coming.includes(baseline)) return;
  const runs = chosen.flatMap(({ benchmark }) => storedRuns(context, benchmark));
  if (runs.some((stored) => isCalled(baseline, stored))) return;
  const choices = runs.map(({ id, run }) => `${run.agent} (${id.slice(0, 8)})`);
  throw new UserError(
    "unknown-run",
    `There is no run "${baseline}".`,
    `Choose one of: ${[...choices, "previous"].join(", ")}.`,
  );
}

/** Checks the agents among `runs` against the gates, under the judge of the latest run. */
export function gatesOf(context: Context, parts: GatedPart[], options: GateOptions, shorten: Shorten): Gate[] {
  const { failUnder, baseline } = options;
  if (failUnder === undefined && baseline === undefined) return [];
  checkGates(context, parts, options);
  const gates = parts.flatMap((part) => benchmarkGates(context, part, options, shorten));
  // A gate that checked nothing must not pass.
  const ifUnchecked = (gate: Gate["gate"], asked: unknown, text: string): Gate[] => {
    const isChecked = gates.some((other) => other.gate === gate || other.outcome === "unknown");
    return asked === undefined || isChecked ? [] : [{ benchmark: "", agent: "", gate, outcome: "unknown", text }];
  };
  return [
    ...gates,
    ...ifUnchecked("fail-under", failUnder, "No agent has run."),
    ...ifUnchecked("baseline", baseline, "No other agent has run on the baseline's tasks under the same judge."),
  ];
}

function benchmarkGates(context: Context, part: GatedPart, options: GateOptions, shorten: Shorten): Gate[] {
  const { benchmark, tasks } = part;
  const { failUnder, baseline } = options;
  // A changed agent must not pass on the strength of its earlier run.
  const runs = part.runs.filter(({ isReplaced }) => !isReplaced);
  const kind = named(context.parts.kinds, benchmark.kind, "kind");
  const metric = mainMetric(kind.metrics);
  const labels = labelsOn(context, benchmark);
  const agentRuns = runs.filter(({ run }) => !isControl(run.spec.scaffold));
  const judge = agentRuns.at(-1)?.run.judge;
  const score = (stored: StoredRun[]) => {
    const judged = stored.filter(({ run }) => judgeId(run.judge) === judgeId(judge));
    return scoreRuns(tasks, kind.metrics, withRulings(kind, tasks, judged, labels), {}, shorten);
  };
  const gate = baseline ? "baseline" : "fail-under";
  const unknown = (agent: string, text: string): Gate => ({
    benchmark: benchmark.name,
    agent,
    gate,
    outcome: "unknown",
    text,
  });

  const warning = judge && judgeWarning(judge.name, storedJudgeCheck(context.store, benchmark.name, judge));
  if (warning) return [unknown("", warning)];

  const { scoredRuns, setAside } = score(runs);
  const agents = agentsAmong(scoredRuns);
  const underJudge = judge ? ` under the latest judge, ${judge.name}` : "";
  const unscored = [...new Set(agentRuns.map(({ run }) => run.agent))]
    .filter((agent) => !agents.some(({ run }) => run.agent === agent))
    .map((agent) => unknown(agent, `${shorten(agent)} has no score on these tasks${underJudge}.`));

  const runnable = tasks.filter(({ id }) => !setAside.has(id));
  const usable = withoutUnusable(runnable, agents);
  // Where most tasks fail, the machine is the likelier cause, and the few that are left must not pass a gate.
  const counted = 2 * usable.length < runnable.length ? runnable : usable;
  const floors = failUnder === undefined ? [] : agents.map((agent) => floorGate(agent, metric, failUnder, counted));
  if (baseline === undefined) return [...floors, ...unscored];

  const history = storedRuns(context, benchmark);
  const latestOf = (isWanted: (stored: StoredRun) => boolean) => score(history.filter(isWanted)).scoredRuns.at(-1);
  if (baseline === "previous") {
    const previousOf = ({ run }: ScoredRun) =>
      latestOf((other) => other.run.agent === run.agent && workId(other.run) !== workId(run));
    const pairs = agents.map((own) => ({ own, baseline: previousOf(own) }));
    return [...floors, ...baselineGates(pairs, metric), ...unscored];
  }
  const baselineRun = latestOf((stored) => isCalled(baseline, stored));
  const others = agents.filter(({ report }) => report.id !== baselineRun?.report.id);
  const pairs = others.map((own) => ({ own, baseline: baselineRun }));
  return [...floors, ...baselineGates(pairs, metric, shorten(baseline)), ...unscored];
}
