import { groupBy } from "../../common/grouping.ts";
import { count, listSome } from "../../common/words.ts";
import { leftOutText } from "../../domain/left-out.ts";
import { isControl } from "../../domain/run.ts";
import type { BenchmarkReport, Ranking, RunReport } from "../document.ts";
import { inRankOrder } from "../rank-order.ts";
import { doubtsAbout } from "./remarks.ts";
import { gradedDifferently } from "./run-tables.ts";

type Line = string | false | null | undefined;

/** A benchmark is called too easy or too hard where the agents can differ on less than this share of its tasks. */
const FEW_TELLING = 0.25;

const present = (lines: Line[]) => lines.flatMap((line) => line || []);

/** What stands beside the verdict in every form of the report. */
export function verdictWarnings({ judges, leftOutTasks, variant, edited }: BenchmarkReport): string[] {
  return present([
    ...judges.map(({ warning }) => warning),
    leftOutTasks.tasks > 0 && `Left out of every score: ${leftOutText(leftOutTasks)}. --only all includes them.`,
    variant &&
      edited > 0 &&
      `The briefs of ${count(edited, "task")} were edited, so these are not scores on the public set.`,
  ]);
}

/** Why the scores of these agents, which share a judge, say less than they seem to. */
export function scoreWarnings(agents: RunReport[]): string[] {
  return present([
    new Set(agents.map(({ isolation }) => isolation)).size > 1 &&
      "These agents ran at different isolation levels, so their scores cannot be compared.",
    agents[0]?.judge?.startsWith("location") &&
      "Reviews are judged by the lines that they point at, not by what they say. --judge MODEL reads them.",
  ]);
}

/** All that limits the trust in a benchmark's verdict. A full report has it in its tables and remarks. */
export function limitsOf(benchmark: BenchmarkReport): string[] {
  const [ranking, ...others] = benchmark.rankings;
  if (!ranking) return verdictWarnings(benchmark);
  const runs = inRankOrder(benchmark.runs, ranking);
  const agents = runs.filter(({ scaffold }) => !isControl(scaffold));
  const otherJudges = others.map(({ judge }) => judge ?? "tests alone");
  return present([
    ...verdictWarnings(benchmark),
    ...scoreWarnings(agents),
    otherJudges.length > 0 && `Not shown: the runs judged by ${listSome(otherJudges)}. --verbose has them.`,
    ...runLimits(benchmark, ranking, runs),
    benchmark.setAside.length > 0 &&
      `Set aside for all agents: ${count(benchmark.setAside.length, "task")} that could not be made to run here.`,
    ...(agents.length > 0 ? taskLimits(benchmark, ranking) : []),
  ]);
}

/** A line that holds for several runs stands once, under all their names. */
function runLimits({ tables }: BenchmarkReport, { judge }: Ranking, runs: RunReport[]): string[] {
  const caveats = tables.find((table) => table.name === "caveats" && table.judge === judge)?.rows ?? [];
  const doubts = runs.flatMap((run) => {
    const isUnsandboxed = run.isolation === "process" && !isControl(run.scaffold);
    const lines = present([
      isUnsandboxed && "It ran without a sandbox, where an agent can look up the answer.",
      ...doubtsAbout(run, 1),
      ...caveats.map(({ agent, caveat }) => agent === run.name && `It ${caveat}`),
    ]);
    return lines.map((line) => ({ label: run.label, line }));
  });
  return [...groupBy(doubts, ({ line }) => line)].map(
    ([line, same]) => `${same.map(({ label }) => label).join(", ")}: ${line}`,
  );
}

function taskLimits(benchmark: BenchmarkReport, ranking: Ranking): Line[] {
  const { alike, tables, coverage } = benchmark;
  const telling = ranking.tasks - alike.allPass.length - alike.nonePass.length;
  const unanimous = `every agent passes ${alike.allPass.length}, and every agent fails ${alike.nonePass.length}`;
  return [
    gradedDifferently(benchmark, ranking) &&
      "The agents were graded on different tasks or attempts, so the table's scores can differ from the verdict's.",
    telling < FEW_TELLING * ranking.tasks &&
      `Few of the ${count(ranking.tasks, "task")} tell the agents apart: ${unanimous}.`,
    ...tables.map(({ judge, warning }) => judge === ranking.judge && warning),
    coverage?.text,
  ];
}
