import { variantText } from "../../core/benchmark.ts";
import { groupBy } from "../../core/memo.ts";
import type { Estimate } from "../../core/metric.ts";
import { isControl } from "../../core/run.ts";
import { count, dollars, shellWord, tally } from "../../core/words.ts";
import type { RunResult } from "../../index.ts";
import type { BenchmarkReport, Report, RunReport } from "../../report/report.ts";
import { costRemarks, costText } from "./costs.ts";
import { intervalText, isUnknown, tableText } from "./tables.ts";
import { agentLabel, oneLine, paragraphs, percent, table } from "./text.ts";

export function reportText({ benchmarks }: Report): string {
  const variants = new Set(benchmarks.flatMap(({ variant }) => (variant ? variantText(variant) : [])));
  return paragraphs(
    ...benchmarks.map(benchmarkText),
    variants.size > 1 && `These are different sets, so their scores cannot be compared: ${[...variants].join(", ")}.`,
  );
}

/** A run in which nothing could be graded, or that an outage ended, is work that could not be done. */
export function exitStatusOf({ benchmarks, spending }: Report & Partial<RunResult>): number {
  const isEmpty = benchmarks.some(({ runs }) => runs.some(({ gradedTasks }) => gradedTasks === 0));
  return spending?.stopped === "outage" || (isEmpty && spending?.stopped !== "budget") ? 1 : 0;
}

function benchmarkText(benchmark: BenchmarkReport): string {
  const { name, hash, variant, tasks, runs, common } = benchmark;
  const title = `${name} (${hash.slice(0, 12)}), ${count(tasks, "task")}${variant ? ` of ${variantText(variant)}` : ""}`;
  if (runs.length === 0)
    return `${title}\n  No runs yet. Start one with: repotrial run ${shellWord(name)} --agent 'cmd:…'`;
  const judges = [...groupBy(runs, ({ judge }) => judge)];
  return paragraphs(
    ...judges.flatMap(([judge, own], index) => [
      runsText(judge === null ? title : `${title}, judged by ${judge}`, benchmark.headline, own),
      variant !== null && overAllText(benchmark),
      index === 0 && common !== null && commonText(common),
      ...benchmark.tables.filter((one) => one.judge === judge).map(tableText),
      judge?.startsWith("location") && LOCATION,
    ]),
    judges.length > 1 &&
      "Scores compare only under one judge. `repotrial grade BENCHMARK --judge MODEL` puts all runs before the same one.",
  );
}

const MOST_SET_ASIDE = 20;
const LOCATION = "The location judge matches lines, and does not read what a review says of them. --judge MODEL does.";

function runsText(title: string, headline: string[], runs: RunReport[]): string {
  const metrics = headline.filter((name, at) => at === 0 || runs.some((run) => run.metrics[name]?.value !== null));
  const isJudged = runs.some(({ judge }) => judge !== null);
  const hasCosts = runs.some(({ model }) => model);
  const rows = runs.map((run) => [
    agentLabel(run.agent),
    ...metrics.flatMap((metric) => estimateCells(run.metrics[metric])),
    String(run.gradedTasks),
    String(run.attempts.length),
    String(run.errors),
    ...(isJudged ? [String(run.unscored)] : []),
    ...(hasCosts ? [costText(run.cost, run), costText(run.costPerAttempt, run)] : []),
    isolationText(run),
  ]);
  const heading = [
    "agent",
    ...metrics.flatMap((metric) => [metric, "95% interval"]),
    "tasks graded",
    "attempts",
    "errors",
    ...(isJudged ? ["unscored"] : []),
    ...(hasCosts ? ["cost", "per attempt"] : []),
    "isolation",
  ];
  const others = runs.filter(({ scaffold }) => !isControl(scaffold));
  return paragraphs(
    `${title}\n${table([heading, ...rows])}`,
    ...runs.map((run) => remarksOn(run, others.includes(run) && !isJudged)),
    new Set(others.map(({ isolation }) => isolation)).size > 1 &&
      "These agents ran at different isolation levels, so their scores cannot be compared.",
  );
}

function overAllText({ tasks, runs, setAside }: BenchmarkReport): string {
  const reasons = setAside.slice(0, MOST_SET_ASIDE).map(({ task, reason }) => [task, oneLine(reason, 140)]);
  const more =
    setAside.length > MOST_SET_ASIDE ? `\n  and ${setAside.length - MOST_SET_ASIDE} more, which --json lists` : "";
  const scores = runs.map(({ agent, overAll }) => [
    agentLabel(agent),
    percent(overAll),
    `${Number((overAll * tasks).toFixed(1))} of ${tasks}`,
  ]);
  return paragraphs(
    setAside.length > 0 &&
      `Set aside for all agents, since they could not be made to run here:\n${table(reasons)}${more}`,
    runs.some(({ gradedTasks }) => gradedTasks < tasks) &&
      `Over all ${count(tasks, "task")}, with those that were not graded as unresolved:\n${table(scores)}`,
  );
}

function isolationText({ isolation, gradingIsolation, hosts, judge }: RunReport): string {
  const level = isolation === "sandbox" && hosts.length > 0 ? `sandbox with ${count(hosts.length, "host")}` : isolation;
  return isolation === gradingIsolation || judge !== null ? level : `${level}, graded in ${gradingIsolation}`;
}

function commonText({ tasks, metric, scores }: NonNullable<BenchmarkReport["common"]>): string {
  const warning = "These agents were graded on different tasks, so their scores cannot be compared.";
  if (tasks === 0) return warning;
  const rows = scores.map(({ agent, score }) => [agentLabel(agent), percent(score ?? 0), metric]);
  return `${warning} On the ${count(tasks, "task")} that all were graded on:\n${table(rows)}`;
}

function estimateCells(estimate: Estimate | undefined): string[] {
  return estimate && !isUnknown(estimate) ? [percent(estimate.value ?? 0), intervalText(estimate)] : ["-", "-"];
}

function remarksOn(run: RunReport, explainMisses: boolean): string {
  const { agent, attempts, errors, unscored, bounds, isolation, hosts, judge, judgeCost } = run;
  const lines = costRemarks(run);
  if (judgeCost !== 0)
    lines.push(
      `Judging it cost ${judgeCost === null ? "an unknown amount" : dollars(judgeCost)}, which is no part of its own cost.`,
    );
  if (hosts.length > 0) lines.push(`It could reach ${hosts.join(", ")}.`);
  const failed = attempts.filter(({ score }) => score !== null && score < 1);
  if (explainMisses && failed.length > 0) {
    lines.push(
      `Not solved: ${tally(failed.map(({ reason }) => reason))
        .map(([reason, number]) => `${number} ${reason}`)
        .join(", ")}.`,
    );
  }
  const endings = tally(
    attempts.flatMap(({ ending, warnings }) => [...warnings, ...(ending?.detail ? [ending.detail] : [])]),
  );
  lines.push(...endings.slice(0, 3).map(([detail, number]) => `${number} × ${oneLine(detail, 200)}`));
  if (!run.model && attempts.every(({ ending, reason }) => ending?.how === "failed" && reason === "empty-patch")) {
    const hint =
      isolation === "sandbox" ? " The sandbox has no network, and shows only what --mount and --env give it." : "";
    lines.push(`It failed without an edit every time, so this may measure its setup.${hint} --fresh runs it again.`);
  }
  if (errors + unscored > 0) {
    const left = [errors > 0 && count(errors, "error"), unscored > 0 && count(unscored, "unscored attempt")]
      .filter(Boolean)
      .join(" and ");
    const range =
      judge === null || "score" in run.metrics
        ? `; with them it would be from ${percent(bounds.low)} to ${percent(bounds.high)}`
        : "";
    lines.push(
      `${left}, left out of the score${range}. Running again retries them.`,
      ...tally(attempts.flatMap(({ message, reason }) => (reason === "set-aside" ? [] : (message ?? []))))
        .slice(0, 3)
        .map(([message, number]) => `${number} × ${oneLine(message, 300)}`),
    );
  }
  return lines.length > 0 ? [oneLine(agent, 100), ...lines].join("\n  ") : "";
}
