import { PREVIOUS } from "../benchmarks/choose-runs.ts";
import { judgeWarning } from "../domain/judge-check.ts";
import { isControl, judgeId } from "../domain/run.ts";
import { belowBlindText } from "../report/blind-floor.ts";
import type { PriceOverrides } from "../report/costs.ts";
import { dependsOnJudge, metricForRuns } from "../report/deciding-metric.ts";
import type { Gate, ScoredRun } from "../report/document.ts";
import { baselineGates, floorGate } from "../report/gates.ts";
import { withoutUnusable } from "../report/missing-scores.ts";
import { agentsAmong, scoreRuns } from "../report/score-runs.ts";
import type { Shorten } from "../report/short-names.ts";
import type { Evidence } from "./evidence.ts";
import type { VerdictOptions } from "./options.ts";
import { comparisonTerms } from "./question.ts";

interface GateRequest extends VerdictOptions {
  prices: PriceOverrides;
  shorten: Shorten;
}

/** Checks the agents against the gates, under the judge of the latest run. */
export function gatesOf(parts: Evidence[], request: GateRequest): Gate[] {
  const { failUnder, baseline } = request;
  if (failUnder === undefined && baseline === undefined) return [];
  const gates = parts.flatMap((part) => gatesOn(part, request));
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

function gatesOn({ name, kind, tasks, runs, judgeCheckOf }: Evidence, request: GateRequest): Gate[] {
  const { failUnder, baseline, prices, shorten } = request;
  // A changed agent must not pass on the strength of its earlier run.
  const gated = runs
    .filter(({ run, isReplaced, isBaselineOnly }) => !isControl(run.spec.scaffold) && !isReplaced && !isBaselineOnly)
    .map(({ run }) => run);
  const judge = gated.at(-1)?.judge;
  const gate = baseline ? "baseline" : "fail-under";
  const unknown = (agent: string, text: string): Gate => ({ benchmark: name, agent, gate, outcome: "unknown", text });

  const isBaseline = (id: string) => runs.some(({ baselineId }) => baselineId === id);
  const needed = runs.filter(
    ({ id, run, isReplaced }) => judgeId(run.judge) === judgeId(judge) && (!isReplaced || isBaseline(id)),
  );
  const { scoredRuns, setAside } = scoreRuns(tasks, kind.metrics, needed, prices, shorten);
  const agents = agentsAmong(scoredRuns).filter(({ run }) => gated.includes(run));
  const underJudge = judge ? ` under the latest judge, ${judge.name}` : "";
  const unscored = [...new Set(gated.map(({ agent }) => agent))]
    .filter((agent) => !agents.some(({ run }) => run.agent === agent))
    .map((agent) => unknown(agent, `${shorten(agent)} has no score on these tasks${underJudge}.`));

  const metric = metricForRuns(kind.metrics, tasks, scoredRuns, request.metric);
  const warning = judge && judgeWarning(judge.name, judgeCheckOf(judge));
  if (warning && dependsOnJudge(metric, kind.metrics)) return [unknown("", warning)];

  const runnable = tasks.filter(({ id }) => !setAside.has(id));
  const usable = withoutUnusable(runnable, agents);
  // Where most tasks fail, the machine is the likelier cause, and the few that are left must not pass a gate.
  const counted = 2 * usable.length < runnable.length ? runnable : usable;
  const floors = failUnder === undefined ? [] : agents.map((agent) => floorGate(agent, metric, failUnder, counted));

  const isTheBaseline = (own: ScoredRun) => scoredRuns.some(({ report }) => report.baseline === own.report.id);
  const challengers = baseline === undefined ? [] : agents.filter((agent) => !isTheBaseline(agent));
  const baselineName = baseline === undefined || baseline === PREVIOUS ? undefined : shorten(baseline);
  const comparisons = baselineGates(challengers, scoredRuns, { ...comparisonTerms(request), metric }, baselineName);

  const usual = metricForRuns(kind.metrics, tasks, scoredRuns);
  const unlessBlind = (result: Gate): Gate => {
    const own = agents.find(({ run }) => run.agent === result.agent);
    const text = own && result.outcome === "met" && belowBlindText(own, [metric, usual]);
    return text ? { ...result, outcome: "missed", text } : result;
  };
  return [...floors.map(unlessBlind), ...comparisons.map(unlessBlind), ...unscored];
}
