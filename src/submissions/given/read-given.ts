import type { JudgeChoice } from "../../context/choose-judge.ts";
import type { Context } from "../../context/context.ts";
import { UserError } from "../../domain/errors.ts";
import type { GivenRun, GradedRecordReader } from "../../domain/given-run.ts";
import type { Kind } from "../../kinds/kind.ts";
import type { GivenRequest } from "./given-request.ts";
import { readGraded } from "./read-graded.ts";
import { readPredictions } from "./read-predictions.ts";
import { readStored } from "./read-stored.ts";

/** Where `grade` takes its submissions from. Without a file, it takes the stored ones. */
export interface GivenOptions {
  /** SWE-bench predictions, SWR-Bench reviews or SWE-QA answers, or the word `gold`. */
  predictions?: string | undefined;
  /** SWR-Bench's evaluation file, whose verdicts are taken as they are. */
  evaluation?: string | undefined;
  /** A folder with the official SWE-bench harness's logs, which are graded without running anything. */
  logs?: string | undefined;
  /** Of the stored runs, only those of these agents. */
  agents?: string[] | undefined;
  /** What to call the run of a file. The default is the model that it names, or else the file's name. */
  name?: string | undefined;
}

/** Refuses options that name nothing to grade, or that do not go together. */
export function checkGivenOptions(kind: Kind, options: GivenOptions & JudgeChoice): void {
  const { predictions, evaluation, logs, agents, judge, measures, protocol } = options;
  const wrongUsage = (message: string) =>
    new UserError(
      "wrong-usage",
      message,
      "Give --predictions FILE, --logs DIR or --evaluation FILE, or only --judge for the stored submissions.",
    );
  const hasFile = predictions || evaluation || logs;
  const changesJudge = kind.judge && (judge || measures || protocol);
  if (logs && (predictions || evaluation)) throw wrongUsage("Logs are graded by themselves.");
  if (!hasFile && !changesJudge && !kind.assessors) throw wrongUsage("There is nothing to grade.");
  if (evaluation && (predictions || judge || measures))
    throw wrongUsage("An evaluation file already holds its verdicts.");
  if (agents && hasFile) throw wrongUsage("--agent chooses among stored runs, and a file has none.");
}

/** Whether grading starts no command, and so needs no sandbox. */
export function runsNothing({ logs }: GivenOptions): boolean {
  return Boolean(logs);
}

export async function readGivenRuns(
  context: Context,
  request: GivenRequest,
  { predictions, logs, evaluation, agents, name }: GivenOptions,
): Promise<GivenRun[]> {
  if (predictions) return readPredictions(context, request, predictions, name);
  if (logs) return readGraded(context, request, "logs", logs, name);
  if (evaluation) return readGraded(context, request, "evaluation", evaluation, name);
  return readStored(context, request, agents);
}

export function gradedRecordReaders({ parts }: Context): GradedRecordReader[] {
  return parts.formats.flatMap(({ evaluation, logs }) => [evaluation, logs]).filter((reader) => reader !== undefined);
}
