import { existsSync } from "node:fs";
import { chooseTasks, type TaskChoice } from "../benchmarks/choose-tasks.ts";
import { type StoredRun, storedRuns } from "../benchmarks/stored-runs.ts";
import { openLedger } from "../context/budget.ts";
import type { Context } from "../context/context.ts";
import { refusalToRun } from "../context/foreign-code.ts";
import { noteDifferences, protocolOf } from "../context/protocol.ts";
import { NO_COMMANDS, sandboxConfigOf } from "../context/sandbox-config.ts";
import { UserError } from "../domain/errors.ts";
import { named } from "../domain/named.ts";
import { Limits } from "../domain/run.ts";
import { checkLogPlace, writeLogs } from "../exchange/exporting/write-logs.ts";
import { FreshAttempts } from "../pipeline/run/fresh-attempts.ts";
import { resultOf } from "../reporting/run-result.ts";
import { checkPaid } from "../submissions/agents/admit-agents.ts";
import { chooseJudges, type JudgeChoice, underEachJudge } from "../submissions/agents/choose-judge.ts";
import { evaluationEntrant, predictionEntrants, storedEntrants } from "../submissions/given/given-entrants.ts";
import { logEntrants } from "../submissions/given/log-entrants.ts";
import { type Entered, enter, type RunResult } from "./enter.ts";
import { checkOutputFile, writeRun } from "./export.ts";
import { type JudgePlan, jointPlan, plan, planJudge } from "./plan.ts";
import { type RunOptions, run } from "./run.ts";

export interface GradeOptions extends JudgeChoice, TaskChoice {
  /** SWE-bench predictions, SWR-Bench reviews or SWE-QA answers, or the word `gold`. Without it, stored work is judged. */
  predictions?: string | undefined;
  /** SWR-Bench's evaluation file, whose verdicts are taken as they are. */
  evaluation?: string | undefined;
  /** A folder with the official SWE-bench harness's logs, which are graded without running anything. */
  logs?: string | undefined;
  /** Also write the verdicts as that harness does: under `logs/run_evaluation/RUN_ID`, with a summary in `reportDir`. */
  runId?: string | undefined;
  reportDir?: string | undefined;
  /** Of the stored runs, only those of these agents. */
  agents?: string[] | undefined;
  /** What to call the run of a file. The default is the model that it names, or else the file's name. */
  name?: string | undefined;
  budget?: number | undefined;
  /** Grade again, in place of stored grades. It goes on with an unfinished `fresh` call. */
  fresh?: boolean | undefined;
  /** Where there is no sandbox, also install a repository that came from a URL or an import. */
  unsandboxed?: boolean | undefined;
  jobs?: number | undefined;
  /** Also write the one run's verdicts there, as SWR-Bench's evaluation file or SWE-QA's scores. */
  outputFile?: string | undefined;
}

export async function grade(context: Context, name: string, options: GradeOptions): Promise<RunResult> {
  const { runId, reportDir = "." } = options;
  const place =
    runId === undefined && !options.reportDir
      ? undefined
      : { runId: runId ?? "run", folder: ".", reportFolder: reportDir };
  if (place && context.benchmark(name).kind !== "fix")
    throw new UserError(
      "wrong-kind",
      "--run-id and --report-dir write SWE-bench's files, which are for fix tasks.",
      "Leave them out.",
    );
  if (place) checkLogPlace(place, options.logs);
  const gold = asGoldRun(options);
  const result = gold ? await run(context, [name], gold, options.fresh) : await gradeGiven(context, name, options);
  if (!place) return result;
  const benchmark = context.benchmark(name);
  const tasks = (await chooseTasks(context, [benchmark], options)).flatMap((chosen) => chosen.tasks);
  for (const { agent } of result.benchmarks[0]?.runs ?? []) {
    const stored = storedRuns(context, benchmark).findLast((one) => one.run.agent === agent) as StoredRun;
    context.progress({
      type: "note",
      text: `Wrote ${await writeLogs(context, benchmark, tasks, stored, place)} and its logs.`,
    });
  }
  return result;
}

/** The word `gold` in place of a file stands for a run of that control, as in SWE-bench's harness. */
function asGoldRun(options: GradeOptions): RunOptions | undefined {
  if (options.predictions !== "gold" || existsSync("gold") || options.logs) return undefined;
  if (options.outputFile)
    throw new UserError(
      "wrong-usage",
      "--output-file is not for gold.",
      "Use `repotrial export --agent gold` afterwards.",
    );
  return { ...options, agents: ["gold"] };
}

async function gradeGiven(context: Context, name: string, options: GradeOptions): Promise<RunResult> {
  const { outputFile, jobs } = options;
  const ledger = openLedger(options.budget);
  const rounds = [];
  for (const own of underEachJudge(options)) rounds.push(await prepareGrade(context, name, own));
  for (const { sandboxConfig, kind, benchmark, tasks } of rounds) {
    const refusal = refusalToRun(sandboxConfig, kind, { origins: benchmark.origins, tasks });
    if (refusal && !options.unsandboxed) throw refusal;
  }
  for (const { judge } of rounds) await checkPaid(context, judge ?? {}, ledger.isLimited);
  const fresh = freshGradesOf(context, rounds, options);
  fresh?.begin(context.progress);
  const results: Entered[] = [];
  for (const { entrants, ...entry } of rounds)
    results.push(await enter(context, { ...entry, entrants: () => entrants, jobs, ledger, fresh }));
  fresh?.finish(context.progress);
  const { benchmark, runs } = results.at(-1) as Entered;
  if (outputFile) await writeRun(context, benchmark, runs[0], "grades", outputFile);
  return resultOf(context, results, ledger, options);
}

function freshGradesOf(
  context: Context,
  rounds: Awaited<ReturnType<typeof prepareGrade>>[],
  options: GradeOptions,
): FreshAttempts | undefined {
  if (!options.fresh) return undefined;
  const runs = rounds.flatMap(({ entrants, benchmark, tasks, attempts }) =>
    entrants.map((entrant) => ({ ...entrant, benchmark, tasks, attempts })),
  );
  return new FreshAttempts(context.store, "grades", runs);
}

/** What the judge would be asked, and at what cost. It calls no model, and stores nothing. */
export async function planGrade(
  context: Context,
  name: string,
  options: GradeOptions,
): Promise<{ dryRun: true; judge: JudgePlan | null }> {
  const gold = asGoldRun(options);
  if (gold)
    return { dryRun: true, judge: (await plan(context, [name], gold, options.fresh)).benchmarks[0]?.judge ?? null };
  const rounds = [];
  for (const own of underEachJudge(options)) rounds.push(await prepareGrade(context, name, own));
  const fresh = freshGradesOf(context, rounds, options);
  const plans = [];
  for (const { kind, tasks, entrants, attempts } of rounds)
    plans.push(await planJudge(context, kind, tasks, entrants, attempts, fresh));
  return { dryRun: true, judge: jointPlan(plans) };
}

async function prepareGrade(context: Context, name: string, options: GradeOptions) {
  const { predictions, evaluation, logs, agents, outputFile } = options;
  const benchmark = context.benchmark(name);
  const kind = named(context.parts.kinds, benchmark.kind, "kind");
  const tasks = (await chooseTasks(context, [benchmark], options)).flatMap((chosen) => chosen.tasks);
  const wrong = (message: string) =>
    new UserError(
      "wrong-usage",
      message,
      "Give --predictions FILE, --logs DIR or --evaluation FILE, or only --judge for the stored reviews or answers.",
    );
  if (logs && (predictions || evaluation)) throw wrong("Logs are graded by themselves.");
  if (!predictions && !evaluation && !logs && !(kind.judge && (options.judge || options.measures || options.protocol)))
    throw wrong("There is nothing to grade.");
  if (evaluation && (predictions || options.judge || options.measures))
    throw wrong("An evaluation file already holds its verdicts.");
  if (agents && (predictions || evaluation || logs))
    throw wrong("--agent chooses among stored runs, and a file has none.");

  const method = await protocolOf(context, options);
  const judge = (await chooseJudges(context, [kind], options, method)).get(kind.name);
  const sandboxConfig = logs
    ? NO_COMMANDS
    : await sandboxConfigOf(context, benchmark.origins, benchmark.variant !== undefined);
  const limits = Limits.parse(context.settings.limits);
  const shared = {
    benchmark: benchmark.name,
    isolation: "unknown" as const,
    gradingIsolation: sandboxConfig.hasImages ? ("image" as const) : sandboxConfig.isolation,
    limits,
    ...(judge && { judge }),
  };
  const given = { context, benchmark, kind, tasks, shared, name: options.name };
  const fromFiles =
    (predictions && (await predictionEntrants(given, predictions))) ||
    (logs && (await logEntrants(given, logs))) ||
    (evaluation && [await evaluationEntrant(given, evaluation, method.paper)]);
  const { entrants, attempts } = fromFiles ? { entrants: fromFiles, attempts: 1 } : storedEntrants(given, agents);
  if (outputFile)
    checkOutputFile(
      { kind: kind.name, what: "grades" },
      entrants.map((entrant) => entrant.run),
      outputFile,
      [predictions, evaluation],
    );
  noteDifferences(context, method, kind);
  return { benchmark, kind, tasks, sandboxConfig, entrants, attempts, judge };
}
