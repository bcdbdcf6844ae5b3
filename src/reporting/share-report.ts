import { chooseRuns, requireRuns } from "../benchmarks/choose-runs.ts";
import { choiceText, narrow } from "../benchmarks/choose-tasks.ts";
import { BUILD_ONE, type Context } from "../context/context.ts";
import type { Benchmark } from "../domain/benchmark.ts";
import { UserError } from "../domain/errors.ts";
import type { Report } from "../report/document.ts";
import type { Page } from "../report/page.ts";
import { withoutKeys, withoutTranscripts } from "../report/shareable.ts";
import { type ReportPart, reportOnAll } from "./make-report.ts";
import type { ReportOptions, SharingOptions } from "./options.ts";

interface SharedReport {
  report: Report;
  /** The tasks and runs that the report was made from. */
  parts: ReportPart[];
  leftOut: Page["leftOut"];
}

/**
 * Reports on the named benchmarks, or on all if none is named, without what `options` leave out. A live page names those
 * that it already shows in `kept`, and they stay when a label takes away their last chosen task.
 */
export async function reportToShare(
  context: Context,
  names: string[],
  options: SharingOptions,
  kept: string[] = [],
): Promise<SharedReport> {
  const parts = await chooseParts(context, names, options, kept);
  const report = await reportOnAll(context, parts, options);
  if (options.keys === false) {
    const tasks = parts.map((part) => part.tasks);
    // An agent that found the answer has it in its transcript too.
    return { report: withoutKeys(report, tasks), parts, leftOut: ["keys", "transcripts"] };
  }
  if (options.transcripts === false) return { report: withoutTranscripts(report), parts, leftOut: ["transcripts"] };
  return { report, parts, leftOut: [] };
}

async function chooseParts(
  context: Context,
  names: string[],
  options: ReportOptions,
  kept: string[],
): Promise<ReportPart[]> {
  const wanted = names.length > 0 ? [...new Set(names)] : context.benchmarkNames();
  if (wanted.length === 0)
    throw new UserError("unknown-benchmark", `There is no benchmark in ${context.storeFolder}.`, BUILD_ONE);
  const benchmarks = wanted.map((name) => context.benchmark(name));
  requireRuns(context, benchmarks, options.agents ?? []);
  const chosen = await narrow(context, benchmarks, {
    ...options,
    mayLeaveOutAll: true,
    mayChooseNone: kept.length > 0,
  });
  const staysEmpty = ({ name, tasks }: Benchmark) => tasks.length === 0 || !choiceText(options) || kept.includes(name);
  return chosen
    .filter(({ benchmark, tasks }) => tasks.length > 0 || staysEmpty(benchmark))
    .map((part) => ({ ...part, runs: chooseRuns(context, part, options.agents) }));
}
